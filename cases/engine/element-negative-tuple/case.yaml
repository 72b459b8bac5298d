title: element() panics on a negative index into a tuple
issue: https://github.com/hashicorp/terraform/issues/36369
tags: [crash, regression, functions]
# 0.14 replaced the panic with an error. 1.10 allowed negative indices but missed
# tuples. The fix (go-cty 1.16.2) is in 1.10.5 and 1.12, yet in no 1.11 release:
# a higher version need not hold a fix.
only: {terraform: ">= 0.12", opentofu: any} # the syntax
expect:
  - when: {terraform: "< 0.14"}
    outcome: crash
    step: validate
    error: index out of range [-1]
  - when: {terraform: "< 1.10", opentofu: "< 1.10"}
    unsupported: true
    outcome: fail
    step: validate
    error: cannot use element function with a negative index
  - when: {terraform: ">= 1.10, < 1.10.5"}
    outcome: crash
    step: validate
    error: index out of range [-1]
  - when: {terraform: "~> 1.11.0"}
    outcome: crash
    step: validate
    error: index out of range [-1]
  - outputs: {last: three}
