title: test panics when an assertion reads what an expected failure left unevaluated
issue: https://github.com/hashicorp/terraform/pull/37484
tags: [crash, test]
only: {terraform: ">= 1.6", opentofu: any} # test
steps: [test]
expect:
  - when: {terraform: ">= 1.8, < 1.13.1"}
    outcome: crash
    step: test
    error: was requested before it was provided
  - bug: false
    outcome: fail
    step: test
    error: /Unknown condition|Reference to uninitialized local value/
