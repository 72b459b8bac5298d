title: A saved plan cannot be applied if -var overrode a value in terraform.tfvars
issue: https://github.com/hashicorp/terraform/pull/36180
tags: [regression, variables, apply]
# The apply loads the file again, and took its value for an attempt to change the plan's.
only: {terraform: ">= 0.12", opentofu: any} # the syntax
steps: [plan -var=colour=blue -out=saved, apply saved]
expect:
  - when: {terraform: ">= 1.10, < 1.10.2"}
    outcome: fail
    step: apply
    error: Can't change variable when applying a saved plan
  - when: {opentofu: ">= 1.11"}
    outcome: fail
    step: apply
    error: Mismatch between input and plan variable value
    note: The report is Terraform's. OpenTofu came to refuse the same thing, first seen in 1.11.5.
  - outputs: {colour: blue}
