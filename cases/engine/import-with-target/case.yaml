title: An import block outside -target is said to have no resource
issue: https://github.com/hashicorp/terraform/issues/33905
tags: [import, target]
# The resource is not expanded, since the plan leaves it out, so its instance is not found.
only: {terraform: ">= 1.5", opentofu: any} # import blocks
providers: {random: 3.6.1}
steps: [plan -target=terraform_data.other]
expect:
  - when: {terraform: "< 1.7"}
    outcome: fail
    step: plan
    error: Cannot import to non-existent resource address
  - actions: {terraform_data.other: create}
