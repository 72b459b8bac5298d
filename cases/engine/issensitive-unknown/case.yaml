title: issensitive answers false for a value that is not known yet
issue: https://github.com/hashicorp/terraform/issues/36012
tags: [silent, sensitive, functions]
# An unknown value may turn out sensitive, and then the apply contradicts the plan.
# Terraform 1.10 and OpenTofu 1.11 leave the answer unknown.
only: {terraform: ">= 1.8", opentofu: ">= 1.7"} # issensitive
expect:
  - when: {terraform: "< 1.10", opentofu: "< 1.11"}
    bug: true
    outputs: {secret: false}
  - bug: false
    outputs: {secret: (unknown)}
