title: A failed validation rule prints the value of a sensitive variable
issue: https://github.com/hashicorp/terraform/pull/37595
tags: [sensitive, variables]
only: {terraform: ">= 1.2", opentofu: any} # expressions in error_message
expect:
  - when: {terraform: "< 1.13.3"}
    outcome: fail
    step: plan
    error: The ticket placeholder is too short
  - bug: false
    outcome: fail
    step: plan
    error: The error message included a sensitive value, so it will not be displayed
