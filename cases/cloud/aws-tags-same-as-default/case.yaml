title: A resource may not have the same tags as the provider's default_tags
issue: https://github.com/hashicorp/terraform-provider-aws/issues/19204
tags: [aws, tags, apply]
engines: {terraform: [1.15.5]}
providers:
  aws: [4.9.0, 5.100.0]
cloud: emulated
steps: [apply, plan -detailed-exitcode]
expect:
  - when: {aws: "< 5"}
    outcome: fail
    step: apply
    error: are identical to those in the "default_tags" configuration block
