title: yamldecode takes a lone + for a number and fails to parse it
issue: https://github.com/hashicorp/terraform/issues/34615
tags: [regression, functions, yaml]
# It came with go-cty-yaml 1.0.2 (Terraform 0.13) and went with 1.1.0 (Terraform
# 1.10, OpenTofu 1.9), the same release that causes yamldecode-underscore-number.
only: {terraform: ">= 0.12.2", opentofu: any} # yamldecode
expect:
  - when: {terraform: ">= 0.13, < 1.10", opentofu: "< 1.9"}
    outcome: fail
    step: validate
    error: cannot parse "+"
  - outputs: {operator: "+"}
