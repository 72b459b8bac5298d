title: transpose panics on a map that holds a null list
issue: https://github.com/hashicorp/terraform/issues/36611
tags: [crash, functions]
# The function walked each list without checking for null. Terraform 1.11.1 and
# OpenTofu 1.10 report it instead, each in its own words.
only: {terraform: ">= 0.12", opentofu: any} # null
expect:
  - when: {terraform: "< 1.11.1", opentofu: "< 1.10"}
    outcome: crash
    step: plan
    error: can't use ElementIterator on null value
  - when: {terraform: any}
    bug: false
    outcome: fail
    step: plan
    error: input must not contain null list
  - bug: false
    outcome: fail
    step: plan
    error: cannot use null list
