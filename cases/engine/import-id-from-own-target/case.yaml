title: An import block whose id refers to an instance of its own target panics
issue: https://github.com/hashicorp/terraform/pull/35420
tags: [crash, regression, import]
# The changelog has a fix in 1.9.1, but with count that release still panics; 1.9.2 does not.
only: {terraform: ">= 1.6", opentofu: any} # expressions in id
expect:
  - when: {terraform: "< 1.9", opentofu: any}
    bug: false
    outcome: fail
    step: plan
    error: the collection has no elements
  - when: {terraform: "< 1.9.2"}
    outcome: crash
    step: plan
    error: no expansion has been registered
  - bug: false
    outcome: fail
    error: cannot reference the resource being imported
