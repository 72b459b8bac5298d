title: random 3 removed the b64 attribute and stopped speaking to Terraform 0.11
issue: https://github.com/terraform-providers/terraform-provider-random/issues/118
tags: [random, breaking-change, schema]
# b64 had long been deprecated in favour of b64_url and b64_std. Terraform 0.11 and
# random 3 share no plugin protocol, so that cell is skipped.
engines:
  terraform: [0.11.14, 0.12.31, 1.15.5]
  opentofu: [1.11.5]
providers:
  random: [2.3.0, 3.0.0, 3.9.0]
expect:
  - when: {random: ">= 3.0"}
    outcome: fail
    step: validate
    error: Unsupported attribute
  - outcome: pass
