title: plan reports an error in a variables file, and still exits 0
issue: https://github.com/hashicorp/terraform/pull/38685
tags: [silent, regression, variables]
only: {terraform: ">= 0.12", opentofu: any} # the syntax
steps: [plan -var-file=twice.tfvars]
expect:
  - when: {terraform: ">= 1.15, < 1.15.6"}
    bug: true
  - bug: false
    outcome: fail
    step: plan
    error: Attribute redefined
