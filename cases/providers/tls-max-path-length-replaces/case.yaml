title: Upgrading to tls 4.2.0 replaces existing certificates
issue: https://github.com/hashicorp/terraform-provider-tls/issues/737
tags: [tls, regression, upgrade]
# The new max_path_length argument defaulted to -1, which older state lacks, and a
# change to it forces replacement. 4.2.1 mended it.
prior:
  providers: {tls: 4.1.0}
engines:
  terraform: [1.15.5]
  opentofu: [1.11.5]
providers:
  tls: [4.1.0, 4.2.0, 4.2.1, 4.3.0]
expect:
  - when: {tls: "= 4.2.0"}
    bug: true
    actions: {tls_self_signed_cert.ca: replace}
  - bug: false
    actions: {tls_self_signed_cert.ca: no-op}
