title: merge panics when its only argument is a null of an object type
issue: https://github.com/hashicorp/terraform/issues/33310
tags: [crash, functions]
# The conditional gives the null a type. The panic was first seen in 1.3.9, and the
# changelogs have the fix in Terraform 1.16 and OpenTofu 1.13.
only: {terraform: ">= 0.12", opentofu: any} # null
expect:
  - when: {terraform: "< 0.13"}
    unsupported: true
    outcome: fail
    step: validate
    error: argument must not be null
  - when: {terraform: ">= 1.3, < 1.16", opentofu: "< 1.13"}
    outcome: crash
    step: validate
    error: does not conform to expected return type
