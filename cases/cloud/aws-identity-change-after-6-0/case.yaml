title: An IAM role that was upgraded through aws 6.0 cannot be planned with 6.1
issue: https://github.com/hashicorp/terraform-provider-aws/issues/43199
tags: [aws, regression, upgrade]
# 6.0 stored an identity of nulls, and 6.1 was refused for putting it right.
engines: {terraform: [1.15.5]}
providers:
  aws: [6.1.0, 6.46.0]
cloud: emulated
steps:
  - {run: apply, providers: {aws: 5.100.0}}
  - {run: apply, providers: {aws: 6.0.0}}
  - plan
expect:
  - when: {aws: "6.1"}
    outcome: fail
    step: plan
    error: Unexpected Identity Change
  - actions: {}
