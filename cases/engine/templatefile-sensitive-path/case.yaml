title: templatefile panics when the path is sensitive
issue: https://github.com/hashicorp/terraform/issues/35180
tags: [crash, sensitive, templates]
# The path was read without first taking off its sensitive mark. Terraform 1.9 and
# OpenTofu 1.8 pass the mark on to the result.
only: {terraform: ">= 0.15", opentofu: any} # sensitive
expect:
  - when: {terraform: "< 1.9", opentofu: "< 1.8"}
    outcome: crash
    step: validate
    error: value is marked, so must be unmarked first
  - outputs: {text: (sensitive)}
