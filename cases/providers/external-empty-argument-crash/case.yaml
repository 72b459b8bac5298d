title: The external provider fails or panics on an empty string in program
issue: https://github.com/hashicorp/terraform-provider-external/issues/110
tags: [external, crash]
# An empty element reaches the provider as nil, which 2.2.0 takes for a string;
# 2.2.1 mended it. The crash rule names no message, because OpenTofu prints no
# stack trace and Terraform's words vary between identical runs.
engines:
  terraform: [1.15.5]
  opentofu: [1.11.5]
providers:
  external: [2.1.1, 2.2.0, 2.3.5]
expect:
  - when: {external: "< 2.2"}
    outcome: fail
    step: plan
    error: a string is required
  - when: {external: "= 2.2.0"}
    outcome: crash
    step: plan
  - outcome: pass
