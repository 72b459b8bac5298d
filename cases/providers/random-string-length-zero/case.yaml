title: A random_string of length 0 plans cleanly, and the apply blames the provider
issue: https://github.com/hashicorp/terraform-provider-random/issues/222
tags: [random, apply, validation]
# The empty result is also the id, and an empty id means that nothing was made.
engines: {terraform: [1.15.5], opentofu: [1.11.5]}
providers:
  random: [3.1.0, 3.4.3, 3.9.0]
steps: [apply]
expect:
  - when: {random: "< 3.1.3"}
    outcome: fail
    step: apply
    error: Provider produced inconsistent result after apply
  - bug: false
    outcome: fail
    step: apply
    error: at least 1
