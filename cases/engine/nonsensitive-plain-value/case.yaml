title: nonsensitive rejects a value that is not sensitive
issue: https://github.com/hashicorp/terraform/issues/33856
tags: [sensitive, functions]
# The call was refused as redundant, which broke any module whose input is only
# sometimes sensitive. Both engines allow it from 1.7.
only: {terraform: ">= 0.15", opentofu: any} # nonsensitive
expect:
  - when: {terraform: "< 1.7", opentofu: "< 1.7"}
    outcome: fail
    step: validate
    error: the given value is not sensitive
  - outputs: {name: plain}
