title: The map function panics on a key that is a number
issue: https://github.com/hashicorp/terraform/pull/24277
tags: [crash, functions]
only: {terraform: ">= 0.12, < 0.15"} # 0.15 removed the function
expect:
  - when: {terraform: "< 0.13"}
    outcome: crash
    step: validate
    error: not a string
  - outputs: {names: {"1": one}}
