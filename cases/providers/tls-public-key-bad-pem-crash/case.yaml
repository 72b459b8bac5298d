title: tls_public_key panics on text that is not PEM
issue: https://github.com/terraform-providers/terraform-provider-tls/issues/40
tags: [tls, crash]
# The decoder returns nil for such text, and the provider read from it. OpenTofu
# prints no stack trace for a provider that dies, so the rule names no message.
engines:
  terraform: [1.15.5]
  opentofu: [1.11.5]
providers:
  tls: [2.0.1, 2.1.0, 4.3.0]
expect:
  - when: {tls: "< 2.1"}
    outcome: crash
    step: plan
  - bug: false
    outcome: fail
    step: plan
    error: failed to decode PEM block
