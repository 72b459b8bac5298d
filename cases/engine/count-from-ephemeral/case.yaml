title: count accepts an ephemeral value, which then shows in the plan and the state
issue: https://github.com/opentofu/opentofu/pull/3924
tags: [silent, ephemeral]
only: {terraform: ">= 1.10", opentofu: ">= 1.11"} # ephemeral variables
expect:
  - when: {opentofu: "< 1.12"}
    bug: true
    actions: {'terraform_data.node[0]': create}
  - bug: false
    outcome: fail
    error: Invalid count argument
