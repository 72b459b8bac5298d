title: An import whose for_each is its own target is ignored, or panics
issue: https://github.com/hashicorp/terraform/issues/36801
tags: [crash, regression, fork, import]
# for_each is evaluated before the target has instances. Older Terraform, and
# OpenTofu, see an empty map and plan to create what was to be imported. The panic
# was first seen in 1.9.1; 1.12 made it an error.
only: {terraform: ">= 1.7", opentofu: ">= 1.7"} # for_each on import
expect:
  - when: {terraform: "< 1.9.1", opentofu: any}
    bug: true
    actions: {'terraform_data.adopted["one"]': create}
  - when: {terraform: "< 1.12"}
    outcome: crash
    step: plan
    error: no expansion has been registered
  - bug: false
    outcome: fail
    step: validate
    error: cannot reference the resource being imported
