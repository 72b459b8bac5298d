title: "&& stops evaluating its right side once the left is false"
issue: https://github.com/hashicorp/terraform/issues/36224
tags: [feature, expressions]
# Older engines evaluate both sides, so the usual null guard does not guard.
# validate passes everywhere: only plan sees the null default.
engines:
  terraform: [0.12.31, 1.11.2, 1.13.5]
  opentofu: [1.9.1, 1.11.5]
expect:
  - when: {terraform: "< 1.12", opentofu: "< 1.10"}
    outcome: fail
    step: plan
    error: Attempt to get attribute from null value
  - outputs: {capped: false}
