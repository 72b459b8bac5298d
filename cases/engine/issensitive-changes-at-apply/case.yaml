title: issensitive changes its answer between plan and apply, and the apply fails
issue: https://github.com/opentofu/opentofu/issues/2415
tags: [sensitive, functions, apply]
# The mark is lost on the way through a function while the value is unknown, and is
# back once it is known. issensitive-unknown shows the plan's side of this.
only: {terraform: ">= 1.8", opentofu: ">= 1.7"} # issensitive
steps: [apply]
expect:
  - when: {terraform: "< 1.10", opentofu: "< 1.11"}
    outcome: fail
    step: apply
    error: Provider produced inconsistent final plan
