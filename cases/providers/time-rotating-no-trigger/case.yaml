title: When a time_rotating expires, replace_triggered_by does not fire
issue: https://github.com/hashicorp/terraform-provider-time/issues/118
tags: [time, silent, lifecycle]
# The provider drops the expired resource from the state, so the engine sees a creation
# and no change. A base time in the past spares the wait.
engines: {terraform: [1.15.5], opentofu: [1.11.5]}
providers:
  time: [0.7.2, 0.13.1, 0.14.0]
steps: [apply, plan]
expect:
  - bug: true
    actions: {time_rotating.key: create, terraform_data.secret: no-op}
