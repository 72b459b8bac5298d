title: templatestring panics when its whole variables map is sensitive
issue: https://github.com/opentofu/opentofu/issues/4430
tags: [crash, sensitive, templates]
only: {terraform: ">= 1.9", opentofu: ">= 1.7"} # templatestring
expect:
  - when: {opentofu: "< 1.13"}
    outcome: crash
    step: validate
    error: value is marked, so must be unmarked first
  - outputs: {text: (sensitive)}
