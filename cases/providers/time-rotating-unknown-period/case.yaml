title: A time_rotating whose period is not known yet plans a wrong date, and the apply fails
issue: https://github.com/hashicorp/terraform-provider-time/issues/218
tags: [time, regression, apply]
# It came with the move to the plugin framework in 0.8, and was first seen in 0.9.1.
engines: {terraform: [1.15.5], opentofu: [1.11.5]}
providers:
  time: [0.7.2, 0.9.1, 0.13.1, 0.14.0]
steps: [apply, apply]
expect:
  - when: {time: ">= 0.8"}
    outcome: fail
    step: apply-2
    error: Provider produced inconsistent final plan
