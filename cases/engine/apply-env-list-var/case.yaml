title: apply refuses a list that comes from a TF_VAR_ variable
issue: https://github.com/hashicorp/terraform/issues/36106
tags: [regression, variables, apply]
# 1.10.0 read the value a second time for the apply, as a string, and took the
# difference for a changed variable. 1.10.1 mended it.
only: {terraform: ">= 1.4", opentofu: any} # terraform_data
env: {TF_VAR_zones: '["north","south"]'}
steps: [plan, apply]
expect:
  - when: {terraform: 1.10.0}
    outcome: fail
    step: apply
    error: Can't change variable when applying a saved plan
