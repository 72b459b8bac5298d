# Provider 0.54.0 removed exoscale_compute. kubespray moved to exoscale_compute_instance but kept reading two
# attributes that only the old type has. It indexes a for_each resource with a computed key, so validate
# cannot see the mistake and only plan fails. No provider version makes `broken` pass, and there is no
# upstream fix: `fixed` is this reproduction's own.
title: Outputs read attributes that exoscale_compute_instance does not have
issue: https://github.com/kubernetes-sigs/kubespray/issues/11656
tags: [exoscale, providers]
only: {terraform: ">= 0.12", opentofu: any} # older engines cannot parse it
providers:
  exoscale/exoscale:
    - {version: 0.61.0, optional: true} # current on the day of the report
    - {version: 0.70.0, optional: true}
schemas:
  exoscale/exoscale:
    0.53.2: schemas/exoscale-0.53.2.json
    0.61.0: schemas/exoscale-0.61.0.json
    0.62.3: schemas/exoscale-0.62.3.json
    0.70.0: schemas/exoscale-0.70.0.json
variants:
  broken:
    expect:
      - &defaults-refused
        when: {terraform: ">= 0.15.4, < 1.1.5"}
        unsupported: true
        outcome: fail
        step: plan
        error: [Provider produced invalid plan, for a non-computed attribute]
        note: >-
          These releases speak protocol 6, but refuse the defaults of a provider built on the older SDK.
          That takes the real build. Seen on approximate builds of 0.15.5 and 1.0.11; the upper edge is from the source.
      - outcome: fail
        step: plan
        error:
          - Unsupported attribute This object does not have an attribute named "ip_address"
          - Unsupported attribute This object does not have an attribute named "private_network_ip_addresses"
  fixed:
    expect: [*defaults-refused]
  # Without for_each, validate finds it.
  broken-single:
    providers:
      exoscale/exoscale: {version: 0.62.3, optional: true}
    expect:
      - outcome: fail
        step: validate
        error: no argument, nested block, or exported attribute named "ip_address"
  # The code before the move: here is the provider's boundary.
  legacy-type:
    providers:
      exoscale/exoscale:
        - {version: 0.53.2, optional: true}
        - {version: 0.61.0, optional: true}
    expect:
      - when: {exoscale/exoscale: ">= 0.54"}
        bug: false
        outcome: fail
        step: validate
        error: Invalid resource type
      - *defaults-refused
