title: With default_tags, a tag that is not known until the apply makes the apply fail
issue: https://github.com/hashicorp/terraform-provider-aws/issues/21821
tags: [aws, tags, apply]
# The plan promised a tags_all that held only the default tags.
engines: {terraform: [1.15.5]}
providers:
  aws: [4.9.0, 5.100.0]
cloud: emulated
steps: [apply]
expect:
  - when: {aws: "< 5"}
    outcome: fail
    step: apply
    error: [Provider produced inconsistent final plan, .tags_all]
