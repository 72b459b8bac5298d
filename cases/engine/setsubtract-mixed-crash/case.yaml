title: setsubtract panics on a list that mixes a list, a string and null
issue: https://github.com/hashicorp/terraform/issues/24377
tags: [crash, functions, types]
only: {terraform: ">= 0.12.21", opentofu: any} # setsubtract
expect:
  - when: {terraform: "< 0.13"}
    outcome: crash
    step: validate
    error: inconsistent set element types
  - bug: false
    outcome: fail
    step: validate
    error: all set elements must have the same type
