title: random_shuffle with result_count = 0 fails, or gives the whole list
issue: https://github.com/hashicorp/terraform-provider-random/issues/409
tags: [random, apply]
# Zero was taken for "not set". The old SDK let that pass; from 3.4 the engine notices.
engines: {terraform: [1.15.5], opentofu: [1.11.5]}
providers:
  random: [3.1.0, 3.5.1, 3.6.0, 3.6.1, 3.9.0]
steps: [apply]
expect:
  - when: {random: "< 3.4"}
    bug: true
    outputs: {picked: 2}
  - when: {random: "< 3.6.1"}
    outcome: fail
    step: apply
    error: Provider produced inconsistent result after apply
  - bug: false
    outputs: {picked: 0}
