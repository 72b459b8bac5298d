title: A missing module argument stops init in 1.15, where earlier versions waited for validate
issue: https://github.com/hashicorp/terraform/pull/38770
tags: [regression, modules]
# 1.15 evaluates module calls during init, for variables in module sources. Only
# the failing step differs. The changelog puts the fix in 1.15.7.
only: {terraform: ">= 0.12", opentofu: any} # older releases validate during init
expect:
  - when: {terraform: ">= 1.15, < 1.15.7"}
    outcome: fail
    step: init
    error: Missing required argument
  - bug: false
    outcome: fail
    step: validate
    error: Missing required argument
