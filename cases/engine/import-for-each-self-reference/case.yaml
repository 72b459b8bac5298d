title: An import whose for_each is its own target is ignored, then panics, then is rejected
issue: https://github.com/hashicorp/terraform/issues/36801
tags: [crash, regression, fork, import]
# for_each is evaluated before the target has instances. Older Terraform, and
# OpenTofu, see an empty map and plan to create what was to be imported. The panic
# was first seen in 1.9.1; 1.12 made it an error.
engines:
  terraform: [1.8.5, 1.9.1, 1.11.2, 1.13.5]
  opentofu: [1.11.5]
expect:
  - when: {terraform: "< 1.9.1", opentofu: any}
    actions: {'terraform_data.adopted["one"]': create}
  - when: {terraform: "< 1.12"}
    outcome: crash
    step: plan
    error: no expansion has been registered
  - outcome: fail
    step: validate
    error: cannot reference the resource being imported
