title: A tag that is also among default_tags is planned again after every apply
issue: https://github.com/hashicorp/terraform-provider-aws/issues/18311
tags: [aws, tags, silent]
# On reading, the provider took every default tag out of the resource's own.
engines: {terraform: [1.15.5]}
providers:
  aws: [4.9.0, 5.100.0]
cloud: emulated
steps: [apply, plan]
expect:
  - when: {aws: "< 5"}
    bug: true
    actions: {aws_iam_user.backup: update}
  - bug: false
    actions: {}
