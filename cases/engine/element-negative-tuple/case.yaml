title: element() with a negative index on a tuple panics, is rejected, panics again, then works
issue: https://github.com/hashicorp/terraform/issues/36369
tags: [crash, regression, functions]
# 0.14 replaced the panic with an error. 1.10 allowed negative indices but missed
# tuples. The fix (go-cty 1.16.2) is in 1.10.5 and 1.12, yet in no 1.11 release:
# a higher version need not hold a fix.
engines:
  terraform: [0.13.7, 1.3.9, 1.9.8, 1.10.0, 1.11.2, 1.13.5]
  opentofu: [1.9.1, 1.11.5]
expect:
  - when: {terraform: "< 0.14"}
    outcome: crash
    step: validate
    error: index out of range [-1]
  - when: {terraform: "< 1.10", opentofu: "< 1.10"}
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
