title: sum does not take numbers that are written as strings
issue: https://github.com/hashicorp/terraform/pull/30684
tags: [functions]
only: {terraform: ">= 0.13", opentofu: any} # sum
expect:
  - when: {terraform: "< 1.1.8"}
    outcome: fail
    step: validate
    error: argument must be list, set, or tuple of number values
  - outputs: {total: 3}
