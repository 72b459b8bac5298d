title: templatefile panics when its whole variables map is not known yet
issue: https://github.com/hashicorp/terraform/pull/36118
tags: [crash, regression, templates]
# Every variable is unknown during validate, so an ordinary map is enough.
only: {terraform: ">= 0.12", opentofu: any} # templatefile
expect:
  - when: {terraform: 1.10.0}
    outcome: crash
    step: validate
    error: value is not known
