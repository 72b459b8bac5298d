title: time_offset with days and hours applies only the hours
issue: https://github.com/hashicorp/terraform-provider-time/issues/189
tags: [time, silent]
# Each unit was added to the base time instead of to the running result. The value
# is worked out on creation, so each cell first applies this same configuration.
prior: {dir: .}
engines:
  terraform: [1.15.5]
  opentofu: [1.11.5]
providers:
  time: [0.9.2, 0.10.0, 0.14.0]
expect:
  - when: {time: "< 0.10"}
    bug: true
    outputs: {expiry: "2020-01-01T02:00:00Z"}
  - bug: false
    outputs: {expiry: "2020-01-02T02:00:00Z"}
