title: A module with an ephemeral output cannot be tested
issue: https://github.com/hashicorp/terraform/pull/37813
tags: [test, ephemeral]
# test runs the module as the root, where such an output is not allowed.
only: {terraform: ">= 1.10", opentofu: ">= 1.11"} # ephemeral outputs
steps: [test]
expect:
  - when: {terraform: "< 1.14.1", opentofu: any}
    outcome: fail
    step: test
    error: /Ephemeral output not allowed|Root modules are not allowed to have outputs defined as ephemeral/
  - tests: {plans: pass}
