title: A null check before && does not protect what follows
issue: https://github.com/hashicorp/terraform/issues/36224
tags: [expressions]
# Older engines evaluate both sides, so the usual null guard does not guard.
# validate passes everywhere: only plan sees the null default.
only: {terraform: ">= 0.12", opentofu: any} # the syntax
expect:
  - when: {terraform: "< 1.12", opentofu: "< 1.10"}
    outcome: fail
    step: plan
    error: Attempt to get attribute from null value
  - outputs: {capped: false}
