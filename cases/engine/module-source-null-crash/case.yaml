title: A module source that is null panics init
issue: https://github.com/hashicorp/terraform/pull/38704
tags: [crash, regression, modules]
only: {terraform: ">= 0.12", opentofu: any} # null
expect:
  - when: {terraform: ">= 1.15, < 1.15.6"}
    outcome: crash
    step: init
    error: value is null
  - bug: false
    outcome: fail
    step: init
    error: null value is not allowed
