title: yamldecode reads 25_000 as a number before 1.10 and as a string after
issue: https://github.com/hashicorp/terraform/issues/36390
tags: [silent, functions, yaml]
# go-cty-yaml 1.1.0 follows YAML 1.2, whose numbers have no underscores. It came
# with Terraform 1.10 and OpenTofu 1.9; the type changes with no warning.
engines:
  terraform: [0.12.31, 1.9.8, 1.10.0]
  opentofu: [1.9.1]
expect:
  - when: {terraform: "< 1.10", opentofu: "< 1.9"}
    outputs: {limit: 25000}
  - outputs: {limit: "25_000"}
