title: A bucket's lifecycle rule with an empty prefix ends the apply in an inconsistent result
issue: https://github.com/hashicorp/terraform-provider-aws/issues/41268
tags: [aws, regression, apply]
# The provider waits about a minute for the rule to settle, whatever answers it.
engines: {terraform: [1.15.5]}
providers:
  aws: [5.86.0, 5.100.0]
cloud: emulated
steps: [apply, plan -detailed-exitcode]
expect:
  - when: {aws: 5.86.0}
    outcome: fail
    step: apply
    error: Provider produced inconsistent result after apply
    note: Seen in 5.86.0, and not in 5.85.0 or 5.100.0.
