title: A module call that has depends_on cannot be overridden at all
issue: https://github.com/hashicorp/terraform/issues/32796
tags: [modules, syntax]
# The rule against overriding depends_on fired when the original block had it,
# whatever the override file said. 1.4.1 mended it.
engines:
  terraform: [1.3.9, 1.5.7, 1.15.5]
  opentofu: [1.11.5]
providers:
  "null": [3.2.4]
expect:
  - when: {terraform: "< 1.4.1"}
    outcome: fail
    step: init
    error: The depends_on argument may not be overridden
  - outcome: pass
