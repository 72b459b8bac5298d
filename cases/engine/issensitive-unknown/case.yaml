title: issensitive answers false for a value that is not known yet
issue: https://github.com/hashicorp/terraform/issues/36012
tags: [silent, sensitive, functions]
# An unknown value may turn out sensitive, and then the apply contradicts the plan.
# Terraform 1.10 and OpenTofu 1.11 leave the answer unknown.
engines:
  terraform: [1.9.8, 1.10.0]
  opentofu: [1.9.1, 1.11.5]
expect:
  - when: {terraform: "< 1.10", opentofu: "< 1.11"}
    outputs: {secret: false}
  - outputs: {secret: (unknown)}
