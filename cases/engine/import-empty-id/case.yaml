title: An import block with an empty id is accepted
issue: https://github.com/hashicorp/terraform/pull/34625
tags: [silent, import]
only: {terraform: ">= 1.5", opentofu: any} # import blocks
expect:
  - when: {terraform: "< 1.7.3", opentofu: any}
    bug: true
    actions: {terraform_data.adopted: create}
  - bug: false
    outcome: fail
    error: The import ID value evaluates to an empty string
