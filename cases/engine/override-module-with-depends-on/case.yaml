title: A module call that has depends_on cannot be overridden at all
issue: https://github.com/hashicorp/terraform/issues/32796
tags: [modules, syntax]
# The rule against overriding depends_on fired when the original block had it,
# whatever the override file said. 1.4.1 mended it.
only: {terraform: ">= 0.13", opentofu: any} # depends_on on a module
providers: {"null": 3.2.4}
expect:
  - when: {terraform: "< 1.4.1"}
    outcome: fail
    step: init
    error: The depends_on argument may not be overridden
  - outcome: pass
