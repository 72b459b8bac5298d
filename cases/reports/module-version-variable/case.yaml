# Terraform 0.11.0 made `version` a meta-argument of module blocks, so its value no longer reaches a module's
# variable of that name. The fix is to rename the variable.
title: A module variable named "version" stops receiving its value
issue: https://github.com/coreos/terraform-aws-kubernetes/issues/10
tags: [modules]
variants:
  broken:
    expect:
      - when: {terraform: "< 0.11"}
        outcome: pass
      - when: {terraform: 0.11.0}
        outcome: fail
        step: init
        error: required variable "version" not set
      - when: {terraform: 0.11}
        outcome: fail
        step: init
        error: missing required argument "version"
      - &not-a-registry
        outcome: fail
        step: init
        error: /Invalid (version constraint|registry module source)/
  fixed: {}
  # With a default, 0.11 passes and silently ignores the caller's value.
  broken-default:
    expect:
      - when: {terraform: "< 0.11"}
        bug: false
      - when: {terraform: 0.11}
        bug: true
        note: The module gets its default. A plan of this era does not show it; an apply does.
      - *not-a-registry
  # From 0.12 the name is reserved, even if nobody passes it.
  declared-only:
    expect:
      - when: {terraform: ">= 0.12", opentofu: any}
        bug: false
        outcome: fail
        error: The variable name "version" is reserved
