title: An unchanged random_string is replaced or updated after upgrading to random 3.4
issue: https://github.com/hashicorp/terraform-provider-random/pull/304
tags: [random, regression, upgrade]
# The rewrite in 3.4.0 dropped min_upper while upgrading state, so an unchanged
# configuration got a new secret. 3.4.2 kept it but left a smaller difference.
prior:
  providers: {random: 3.1.0}
engines:
  terraform: [1.15.5]
  opentofu: [1.11.5]
providers:
  random: [3.1.0, 3.4.1, 3.4.2, 3.4.3, 3.9.0]
expect:
  - when: {random: ">= 3.4.0, < 3.4.2"}
    bug: true
    actions: {random_string.code: replace}
  - when: {random: "= 3.4.2"}
    bug: true
    actions: {random_string.code: update}
  - bug: false
    actions: {random_string.code: no-op}
