title: templatefile panics on a sensitive variables map in 1.10.0 only
issue: https://github.com/hashicorp/terraform/issues/36123
tags: [crash, regression, sensitive, templates]
# 1.10.0 read the map without first taking off its sensitive mark; 1.10.1 mended it.
# The panic is recovered, and arrives as an ordinary error that holds a stack trace.
only: {terraform: ">= 0.15", opentofu: any} # sensitive
expect:
  - when: {terraform: "= 1.10.0"}
    outcome: crash
    step: validate
    error: value is marked, so must be unmarked first
  - outputs: {text: (sensitive)}
