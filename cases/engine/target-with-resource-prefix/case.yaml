title: A target that starts with the optional resource. prefix is refused
issue: https://github.com/hashicorp/terraform/pull/35333
tags: [target]
only: {terraform: ">= 1.4", opentofu: any} # terraform_data
steps: [plan -target=resource.terraform_data.wanted]
expect:
  - when: {terraform: "< 1.9", opentofu: any}
    outcome: fail
    step: plan
    error: Resource instance key must be given in square brackets
  - actions: {terraform_data.wanted: create}
