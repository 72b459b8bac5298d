title: A time_static with a given time leaves its parts unknown until apply
issue: https://github.com/hashicorp/terraform-provider-time/issues/255
tags: [time, silent]
# The year, month and so on were worked out only on creation, so they could not feed
# a count or for_each. 0.12.0 plans them.
engines:
  terraform: [1.15.5]
  opentofu: [1.11.5]
providers:
  time: [0.10.0, 0.13.1, 0.14.0]
expect:
  - when: {time: "< 0.12"}
    bug: true
    outputs: {year: (unknown)}
  - bug: false
    outputs: {year: 2020}
