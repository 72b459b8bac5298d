title: A typo in an override file's required_providers panics init
issue: https://github.com/hashicorp/terraform/pull/35533
tags: [crash, regression, syntax]
# The panic was first seen in 1.5.7.
only: {terraform: ">= 0.13", opentofu: any} # the syntax
expect:
  - when: {terraform: ">= 1.5, < 1.9.4"}
    outcome: crash
    step: init
    error: nil pointer dereference
  - bug: false
    outcome: fail
    step: init
    error: Unexpected "random" block
