title: A certificate made with tls 3.1 is replaced on tls 4, for parts of its subject that nobody set
issue: https://github.com/hashicorp/terraform-provider-tls/issues/284
tags: [tls, regression, upgrade, silent]
# The old SDK stored those parts as empty strings, and 4 compares them with null.
# `before` differs only in key_algorithm, which 3.1 needs and 4 refuses.
engines: {terraform: [1.15.5], opentofu: [1.11.5]}
providers:
  tls: [4.0.4, 4.3.0]
prior: {dir: before, providers: {tls: 3.1.0}}
expect:
  - bug: true
    actions: {tls_self_signed_cert.site: replace}
