title: A moved block can turn a null_resource into terraform_data without replacing it
issue: https://github.com/hashicorp/terraform/pull/35163
tags: [feature, upgrade, refactoring]
# Terraform 1.8 lets a provider accept moves between types, but the built-in one
# accepts this move only from 1.9. OpenTofu does from 1.10.
prior: {dir: before}
only: {terraform: ">= 1.4", opentofu: any} # terraform_data
providers: {"null": 3.2.4}
expect:
  - when: {terraform: "< 1.8", opentofu: "< 1.10"}
    unsupported: true
    outcome: fail
    step: plan
    error: Resource type mismatch
  - when: {terraform: "< 1.9"}
    unsupported: true
    outcome: fail
    step: plan
    error: does not support moved operations across resource types
  - actions: {terraform_data.hook: no-op}
