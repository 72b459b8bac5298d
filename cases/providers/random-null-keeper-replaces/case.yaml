title: A null value in keepers gets a new random value after upgrading to random 3.4
issue: https://github.com/hashicorp/terraform-provider-random/pull/305
tags: [random, regression, upgrade]
# The old SDK left null values out of the state; the rewrite in 3.4.0 sees them, and
# took them for a changed keeper. From 3.4.2 they are only written to the state.
prior:
  providers: {random: 3.1.0}
engines:
  terraform: [1.15.5]
  opentofu: [1.11.5]
providers:
  random: [3.1.0, 3.4.1, 3.4.2, 3.9.0]
expect:
  - when: {random: "< 3.4"}
    bug: false
    actions: {random_id.suffix: no-op}
  - when: {random: "< 3.4.2"}
    bug: true
    actions: {random_id.suffix: replace}
  - bug: false
    actions: {random_id.suffix: update}
