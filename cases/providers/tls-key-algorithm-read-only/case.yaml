title: tls 4 made key_algorithm read-only
issue: https://github.com/cloudposse/terraform-aws-ec2-client-vpn/issues/49
tags: [tls, breaking-change, schema]
# The provider now infers the algorithm from the key. The argument was required
# until 3.2.0, so no configuration suits both 3.1 and 4.
engines:
  terraform: [1.15.5]
  opentofu: [1.11.5]
providers:
  tls: [3.1.0, 4.0.4, 4.3.0]
expect:
  - when: {tls: ">= 4.0"}
    outcome: fail
    step: validate
    error: Invalid Configuration for Read-Only Attribute
  - outcome: pass
