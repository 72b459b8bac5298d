title: jsondecode stops accepting a key that is repeated with another type
issue: https://github.com/hashicorp/terraform/issues/36376
tags: [breaking-change, functions]
# The changelog promises a better message, but this document used to decode, with
# the last value winning. The change (go-cty 1.16.2) is in Terraform 1.10.5 and 1.12
# and OpenTofu 1.10, yet in no Terraform 1.11 release.
only: {terraform: ">= 0.12", opentofu: any} # jsondecode
expect:
  - when: {terraform: "< 1.10.5", opentofu: "< 1.10"}
    bug: false
    outputs: {port: http}
  - when: {terraform: "~> 1.11.0"}
    bug: false
    outputs: {port: http}
  - outcome: fail
    step: validate
    error: duplicate "port" property
