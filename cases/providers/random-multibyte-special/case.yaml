title: random_string counts bytes, so override_special with an accented letter breaks the result
issue: https://github.com/hashicorp/terraform-provider-random/pull/742
tags: [random, silent, apply]
engines: {terraform: [1.15.5], opentofu: [1.11.5]}
providers:
  random: [3.8.1, 3.9.0]
steps: [apply]
expect:
  - when: {random: "< 3.9"}
    bug: true
    outputs: {intact: false}
  - bug: false
    outputs: {intact: true}
