title: Inline versioning on aws_s3_bucket became read-only in 4.0 and came back in 4.9
issue: https://github.com/hashicorp/terraform-provider-aws/issues/23125
tags: [aws, regression, schema]
# 4.0 split the bucket's settings into resources of their own and made the old
# blocks read-only. The placeholder keys and skip_* arguments keep plan offline.
engines:
  terraform: [1.9.8]
  opentofu: [1.11.5]
providers:
  aws: [3.74.1, 4.0.0, 4.8.0, 4.9.0]
expect:
  - when: {aws: ">= 4.0, < 4.9"}
    outcome: fail
    step: validate
    error: Value for unconfigurable attribute
  - when: {aws: ">= 5.100"}
    bug: false
    outcome: fail
    step: validate
    error: '"skip_get_ec2_platforms" is not expected here'
    note: Not the reported bug. The argument that keeps 3.x offline is gone; first seen in 5.100.0.
  - outcome: pass
