title: console panics when asked for an ephemeral value
issue: https://github.com/hashicorp/terraform/pull/36267
tags: [crash, console, ephemeral]
only: {terraform: ">= 1.10", opentofu: ">= 1.11"} # ephemeral variables
steps: [{run: console, stdin: var.ticket}]
expect:
  - when: {terraform: "< 1.10.4"}
    outcome: crash
    step: console
    error: value is marked, so must be unmarked first
  - stdout: (ephemeral value)
