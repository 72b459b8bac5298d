title: A missing module argument stops init in 1.15, where earlier versions waited for validate
issue: https://github.com/hashicorp/terraform/pull/38770
tags: [regression, modules]
# 1.15 evaluates module calls during init, for variables in module sources. Only
# the failing step differs. The changelog puts the fix in 1.15.7.
engines:
  terraform: [0.12.31, 1.14.9, 1.15.5]
  opentofu: [1.11.5]
expect:
  - when: {terraform: ">= 1.15, < 1.15.7"}
    outcome: fail
    step: init
    error: Missing required argument
  - outcome: fail
    step: validate
    error: Missing required argument
