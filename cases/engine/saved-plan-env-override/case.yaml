title: A saved plan cannot be applied while a TF_VAR_ variable has another value
issue: https://github.com/hashicorp/terraform/pull/36435
tags: [regression, variables, apply]
# The plan was made with -var, which rightly won. Terraform 1.11 only warns.
only: {terraform: ">= 0.12", opentofu: any} # the syntax
env: {TF_VAR_colour: red}
steps: [plan -var=colour=blue -out=saved, apply saved]
expect:
  - when: {terraform: "1.10"}
    outcome: fail
    step: apply
    error: Can't change variable when applying a saved plan
  - when: {opentofu: ">= 1.11"}
    outcome: fail
    step: apply
    error: Mismatch between input and plan variable value
    note: The report is Terraform's. OpenTofu came to refuse the same thing, first seen in 1.11.5.
  - outputs: {colour: blue}
