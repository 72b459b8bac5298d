title: yamldecode turns 25_000 from a number into a string, with no warning
issue: https://github.com/hashicorp/terraform/issues/36390
tags: [silent, functions, yaml]
# go-cty-yaml 1.1.0 follows YAML 1.2, whose numbers have no underscores. It came
# with Terraform 1.10 and OpenTofu 1.9; the type changes with no warning.
only: {terraform: ">= 0.12.2", opentofu: any} # yamldecode
expect:
  - when: {terraform: "< 1.10", opentofu: "< 1.9"}
    bug: false
    outputs: {limit: 25000}
  - bug: true
    outputs: {limit: "25_000"}
