title: helm 3 no longer takes set as a block
issue: https://github.com/terraform-iaac/terraform-helm-nginx-controller/issues/24
tags: [helm, breaking-change, schema]
# helm 3 turned the repeated set block into one list attribute. The report uses
# helm_release; helm_template with a local chart needs no cluster.
engines:
  terraform: [1.15.5]
  opentofu: [1.11.5]
providers:
  helm: [2.17.0, 3.0.0]
expect:
  - when: {helm: ">= 3.0"}
    outcome: fail
    step: validate
    error: Blocks of type "set" are not expected here
  - outcome: pass
