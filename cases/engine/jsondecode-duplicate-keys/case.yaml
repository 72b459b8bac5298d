title: jsondecode stops accepting a key that is repeated with another type
issue: https://github.com/hashicorp/terraform/issues/36376
tags: [breaking-change, functions]
# The changelog promises a better message, but this document used to decode, with
# the last value winning. The change (go-cty 1.16.2) is in Terraform 1.10.5 and 1.12
# and OpenTofu 1.10, yet in no Terraform 1.11 release.
engines:
  terraform: [0.12.31, 1.10.3, 1.11.2, 1.13.5]
  opentofu: [1.9.1, 1.11.5]
expect:
  - when: {terraform: "< 1.10.5", opentofu: "< 1.10"}
    outputs: {port: http}
  - when: {terraform: "~> 1.11.0"}
    outputs: {port: http}
  - outcome: fail
    step: validate
    error: duplicate "port" property
