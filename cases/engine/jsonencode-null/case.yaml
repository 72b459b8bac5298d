title: jsonencode refuses null
issue: https://github.com/hashicorp/terraform/pull/25078
tags: [functions]
only: {terraform: ">= 0.12", opentofu: any} # null
expect:
  - when: {terraform: "< 0.13"}
    outcome: fail
    step: validate
    error: argument must not be null
  - outputs: {text: "null"}
