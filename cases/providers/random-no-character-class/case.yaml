title: A random_string with every character class turned off plans cleanly, and cannot be made
issue: https://github.com/hashicorp/terraform-provider-random/issues/551
tags: [random, validation]
# With no characters to draw from, the provider panics during the apply. From 3.6.1
# the configuration is refused before anything is planned.
engines:
  terraform: [1.15.5]
  opentofu: [1.11.5]
providers:
  random: [3.6.0, 3.6.1, 3.9.0]
expect:
  - when: {random: "< 3.6.1"}
    bug: true
    actions: {random_string.code: create}
  - bug: false
    outcome: fail
    step: validate
    error: At least one attribute out of
