title: A count that refers to one of its own instances panics in 1.8 and early 1.9
issue: https://github.com/hashicorp/terraform/pull/35432
tags: [crash, regression, expressions]
# The instances are looked up before count has made any. 1.8.2 caught references to
# the whole resource, and 1.9.2 those to one instance. The panic was first seen
# in 1.8.5.
only: {terraform: ">= 1.4", opentofu: any} # terraform_data
expect:
  - when: {terraform: "< 1.8.5", opentofu: any}
    bug: false
    outcome: fail
    step: plan
    error: Invalid index
  - when: {terraform: "< 1.9.2"}
    outcome: crash
    step: plan
    error: no expansion has been registered
  - bug: false
    outcome: fail
    step: plan
    error: Self-referential block
