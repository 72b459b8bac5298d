title: An import block aimed into a module with count = 0 stops the plan
issue: https://github.com/hashicorp/terraform/issues/36365
tags: [regression, import, modules]
# It used to be ignored, so a module could be switched off with its import left in place.
only: {terraform: ">= 1.5", opentofu: any} # import blocks
expect:
  - when: {terraform: ">= 1.9", opentofu: any}
    outcome: fail
    step: plan
    error: Configuration for import target does not exist
