title: A child module's sensitive output reaches the root in the clear
issue: https://github.com/hashicorp/terraform/pull/37212
tags: [silent, regression, sensitive, modules]
# Here the pass is the bug: the output's own sensitive flag was not applied when its
# caller read it, so the plan shows the secret. First seen in 1.8.5; mended in 1.13.
only: {terraform: ">= 0.15", opentofu: any} # older releases do not track sensitive values
expect:
  - when: {terraform: ">= 1.8.5, < 1.13"}
    bug: true
    outputs: {token: placeholder}
    note: The engine prints this output in the clear. It is tfmatrix that hides it here.
  - bug: false
    outcome: fail
    step: plan
    error: Output refers to sensitive values
