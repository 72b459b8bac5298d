title: A child module's sensitive output reaches the root in the clear
issue: https://github.com/hashicorp/terraform/pull/37212
tags: [silent, regression, sensitive, modules]
# Here the pass is the bug: the output's own sensitive flag was not applied when its
# caller read it, so the plan shows the secret. First seen in 1.8.5; mended in 1.13.
engines:
  terraform: [1.7.5, 1.8.5, 1.11.2, 1.13.5]
  opentofu: [1.11.5]
expect:
  - when: {terraform: ">= 1.8.5, < 1.13"}
    outputs: {token: placeholder}
  - outcome: fail
    step: plan
    error: Output refers to sensitive values
