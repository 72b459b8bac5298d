title: A time_rotating with a base time in the past is created again in every plan
issue: https://github.com/hashicorp/terraform-provider-time/issues/44
tags: [time, silent]
# Each new resource starts from the same base, so it has expired as soon as it exists.
engines: {terraform: [1.15.5], opentofu: [1.11.5]}
providers:
  time: [0.7.2, 0.13.1, 0.14.0]
steps: [apply, plan]
expect:
  - bug: true
    actions: {time_rotating.key: create}
