title: An import block aimed at a module that does not exist is silently ignored
issue: https://github.com/hashicorp/terraform/issues/35330
tags: [silent, import, modules]
# Before 1.9 a mistyped module name gave a clean plan that imported nothing.
# Terraform later moved the check from plan to validate.
engines:
  terraform: [1.5.7, 1.8.5, 1.9.1, 1.9.8, 1.10.0]
  opentofu: [1.11.5]
expect:
  - when: {terraform: "< 1.9"}
    outcome: pass
  - when: {terraform: "< 1.10", opentofu: any}
    outcome: fail
    step: plan
    error: Configuration for import target does not exist
  - outcome: fail
    step: validate
    error: Configuration for import target does not exist
