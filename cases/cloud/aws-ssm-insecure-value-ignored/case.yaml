title: Moving an SSM parameter from value to insecure_value keeps the old value
issue: https://github.com/hashicorp/terraform-provider-aws/issues/30350
tags: [aws, silent, apply]
# The fix was first seen in 6.46.0.
engines: {terraform: [1.15.5]}
providers:
  aws: [5.100.0, 6.46.0]
cloud: emulated
steps:
  - {run: apply, dir: before}
  - apply
expect:
  - when: {aws: "< 6.46"}
    bug: true
    outputs: {stored: old}
  - bug: false
    outputs: {stored: new}
