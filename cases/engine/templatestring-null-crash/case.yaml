title: templatestring panics when the whole template is one null interpolation
issue: https://github.com/hashicorp/terraform/issues/36652
tags: [crash, fork, templates]
# A lone interpolation yields its value unconverted, and the function had promised
# a result that is never null. Terraform 1.11.2 made it an error; OpenTofu passes.
engines:
  terraform: [1.8.5, 1.9.1, 1.10.3, 1.11.2]
  opentofu: [1.9.1, 1.11.5]
expect:
  - when: {terraform: "< 1.9", opentofu: "< 1.7"}
    outcome: fail
    step: validate
    error: Call to unknown function
  - when: {terraform: "< 1.11.2"}
    outcome: crash
    step: validate
    error: refining null value as non-null
  - when: {terraform: any}
    outcome: fail
    step: validate
    error: Error in function call
  - outcome: pass
