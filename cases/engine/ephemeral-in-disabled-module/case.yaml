title: apply fails when a module with count = 0 has an ephemeral resource
issue: https://github.com/hashicorp/terraform/pull/36719
tags: [ephemeral, modules, apply]
only: {terraform: ">= 1.10", opentofu: ">= 1.11"} # ephemeral resources
providers: {random: 3.8.1}
steps: [apply]
expect:
  - when: {terraform: "< 1.11.3"}
    outcome: fail
    step: apply
    error: Graph node has invalid dynamic subgraph
