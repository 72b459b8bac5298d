title: replace_triggered_by accepts an attribute that does not exist
issue: https://github.com/hashicorp/terraform/issues/36740
tags: [silent, lifecycle]
# The first plan says nothing of the misspelt name. Terraform's changelog has a fix in
# 1.15, which does not reach this plan; OpenTofu's has one in 1.12.
only: {terraform: ">= 1.4", opentofu: "< 1.12"} # terraform_data
expect:
  - bug: true
    actions: {terraform_data.source: create, terraform_data.follower: create}
