title: A module with an empty name panics init
issue: https://github.com/hashicorp/terraform/issues/32781
tags: [crash, regression, modules, syntax]
# The module installer knows the root module by the empty name. It has been mended and
# broken again twice. The report is of the panic that 1.5.0 mended; every other edge is
# the first version seen. The panic in 1.15.5 is a different one.
only: {terraform: ">= 0.11.14", opentofu: any}
expect:
  - when: {terraform: "< 0.12"}
    bug: false
    outcome: fail
    step: init
    error: module name must be a letter or underscore
  - when: {terraform: "< 0.13.7"}
    outcome: crash
    step: init
    error: missing manifest record for parent module
  - when: {terraform: ">= 1.3.9, < 1.5"}
    outcome: crash
    step: init
    error: missing manifest record for parent module
  - when: {terraform: ">= 1.15.5"}
    outcome: crash
    step: init
    error: nil pointer dereference
  - bug: false
    outcome: fail
    step: init
    error: Invalid module instance name
