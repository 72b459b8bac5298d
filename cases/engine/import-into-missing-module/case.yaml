title: An import block aimed at a module that does not exist is silently ignored
issue: https://github.com/hashicorp/terraform/issues/35330
tags: [silent, import, modules]
# Before 1.9 a mistyped module name gave a clean plan that imported nothing.
# Terraform later moved the check from plan to validate.
only: {terraform: ">= 1.5", opentofu: any} # import blocks
expect:
  - when: {terraform: "< 1.9"}
    bug: true
  - when: {terraform: "< 1.10", opentofu: any}
    bug: false
    outcome: fail
    step: plan
    error: Configuration for import target does not exist
  - bug: false
    outcome: fail
    step: validate
    error: Configuration for import target does not exist
