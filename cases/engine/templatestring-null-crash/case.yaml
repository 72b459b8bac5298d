title: templatestring panics when the whole template is one null interpolation
issue: https://github.com/hashicorp/terraform/issues/36652
tags: [crash, fork, templates]
# A lone interpolation yields its value unconverted, and the function had promised
# a result that is never null. Terraform 1.11.2 made it an error; OpenTofu passes.
only: {terraform: ">= 1.8", opentofu: any}
expect:
  - when: {terraform: "< 1.9", opentofu: "< 1.7"}
    unsupported: true
    outcome: fail
    step: validate
    error: Call to unknown function
  - when: {terraform: "< 1.11.2"}
    outcome: crash
    step: validate
    error: refining null value as non-null
  - when: {terraform: any}
    bug: false
    outcome: fail
    step: validate
    error: Error in function call
  - bug: false
