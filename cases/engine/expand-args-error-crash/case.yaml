title: An error in an argument spread with ... panics instead of being reported
issue: https://github.com/hashicorp/terraform/issues/23841
tags: [crash, functions]
# The third width does not fit, and the call has only two written arguments to
# blame. Fixed engines still fail, cleanly; the fix was first seen in 0.13.7.
only: {terraform: ">= 0.12.10", opentofu: any} # cidrsubnets
expect:
  - when: {terraform: "< 0.13.7"}
    outcome: crash
    step: validate
    error: index out of range
  - bug: false
    outcome: fail
    step: validate
    error: not enough remaining address space
