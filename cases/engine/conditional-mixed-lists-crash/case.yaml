title: A conditional between a list of unlike objects and a list of null panics
issue: https://github.com/hashicorp/terraform/issues/31334
tags: [crash, expressions, types]
only: {terraform: ">= 0.12", opentofu: any} # null
expect:
  - when: {terraform: "< 1.3"}
    outcome: crash
    step: validate
    error: AttributeTypes on non-object Type
  - bug: false
    outcome: fail
    step: validate
    error: Inconsistent conditional result types
