title: An imported random_integer is replaced or updated at once, for keepers that nobody set
issue: https://github.com/hashicorp/terraform-provider-random/issues/384
tags: [random, regression, import, silent]
# The import wrote an empty map where the configuration has none. 3.6.1 mended it.
engines:
  terraform: [1.15.5]
  opentofu: [1.11.5]
providers:
  random: [3.1.0, 3.4.3, 3.6.0, 3.6.1, 3.8.1, 3.9.0]
expect:
  - when: {random: ">= 3.4, < 3.5"}
    bug: true
    actions: {random_integer.slot: replace}
  - when: {random: ">= 3.5, < 3.6.1"}
    bug: true
    actions: {random_integer.slot: update}
  - bug: false
    actions: {random_integer.slot: no-op}
