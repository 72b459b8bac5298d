title: A moved block can turn a null_resource into terraform_data without replacing it
issue: https://github.com/hashicorp/terraform/pull/35163
tags: [feature, upgrade, refactoring]
# Terraform 1.8 lets a provider accept moves between types, but the built-in one
# accepts this move only from 1.9. OpenTofu does from 1.10.
prior: {dir: before}
engines:
  terraform: [1.7.5, 1.8.5, 1.9.1]
  opentofu: [1.9.1, 1.11.5]
providers:
  "null": [3.2.4]
expect:
  - when: {terraform: "< 1.8", opentofu: "< 1.10"}
    outcome: fail
    step: plan
    error: Resource type mismatch
  - when: {terraform: "< 1.9"}
    outcome: fail
    step: plan
    error: does not support moved operations across resource types
  - actions: {terraform_data.hook: no-op}
