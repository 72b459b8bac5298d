title: A password imported with random 3.1 is replaced after an upgrade
issue: https://github.com/hashicorp/terraform-provider-random/pull/313
tags: [random, regression, upgrade, import, silent]
# The import left the length and the defaults out of the state. 3.4.3 fills them in.
engines: {terraform: [1.15.5], opentofu: [1.11.5]}
providers:
  random: [3.4.1, 3.4.2, 3.4.3, 3.9.0]
steps:
  - {run: import random_password.db placeholder1, providers: {random: 3.1.0}}
  - plan
expect:
  - when: {random: "< 3.4.3"}
    bug: true
    actions: {random_password.db: replace}
  - bug: false
    actions: {}
