title: cidrhost panics on a host number of more than 64 bits that is out of range
issue: https://github.com/opentofu/opentofu/pull/4056
tags: [crash, functions]
only: {terraform: ">= 0.13", opentofu: any} # older releases take no such number
expect:
  - when: {terraform: any, opentofu: "< 1.13"}
    outcome: crash
    step: validate
    error: index out of range [-1]
  - bug: false
    outcome: fail
    error: does not accommodate a host numbered
    note: From OpenTofu's changelog; no such release has run.
