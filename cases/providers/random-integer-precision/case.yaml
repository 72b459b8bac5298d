title: A large random_integer loses its last digits in the state, and is replaced in every plan
issue: https://github.com/hashicorp/terraform-provider-random/pull/132
tags: [random, silent]
engines: {terraform: [1.15.5], opentofu: [1.11.5]}
providers:
  random: [3.0.0, 3.0.1, 3.9.0]
steps: [apply, plan]
expect:
  - when: {random: "< 3.0.1"}
    bug: true
    actions: {random_integer.serial: replace}
  - bug: false
    actions: {}
