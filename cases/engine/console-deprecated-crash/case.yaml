title: console panics when asked for a deprecated output
issue: https://github.com/hashicorp/terraform/pull/38676
tags: [crash, console]
only: {terraform: ">= 1.15", opentofu: ">= 1.10"} # deprecated outputs
steps: [apply, {run: console, stdin: module.child.old}]
expect:
  - when: {terraform: "< 1.15.6"}
    outcome: crash
    step: console
    error: value is marked, so must be unmarked first
  - stdout: still here
