# tofu-controller stores an output that is not a string as JSON text, and writes it to the next configuration's
# generated.auto.tfvars.json as a string. Terraform does not decode a string that it finds there, so it rightly
# refuses it for a list. Each variant applies the producer, and hands its outputs to a consumer.
title: A list output reaches the next configuration as a JSON string
issue: https://github.com/flux-iac/tofu-controller/issues/678
tags: [variables]
only: {terraform: ">= 0.12", opentofu: any} # older engines cannot parse list(string)
variants:
  broken:
    dir: consumer
    inputs_from: &as-strings {dir: producer, encode: string}
    expect:
      - outcome: fail
        step: plan
        error: [Invalid value for input variable, list of string required]
  fixed:
    dir: consumer
    inputs_from: &typed {dir: producer, encode: typed}
  # The consumer's own way out: take a string and decode it.
  fixed-jsondecode:
    dir: consumer-jsondecode
    inputs_from: *as-strings
  broken-legacy-syntax:
    dir: consumer-legacy-syntax
    only: {terraform: "< 0.12"}
    inputs_from: *as-strings
    expect:
      - &not-loaded
        when: {terraform: "< 0.10"}
        unsupported: true
        outcome: fail
        step: plan
        error: Required variable not set
        note: 0.9 does not load *.auto.tfvars.json, so this is not the reported failure.
      - outcome: fail
        step: validate
        error: variable private_subnets should be type list, got string
  fixed-legacy-syntax:
    dir: consumer-legacy-syntax
    only: {terraform: "< 0.12"}
    inputs_from: *typed
    expect: [*not-loaded]
