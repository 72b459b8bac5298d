title: apply -refresh-only fails when only an output has changed
issue: https://github.com/hashicorp/terraform/pull/35812
tags: [regression, apply, outputs]
# A refresh-only plan counted as having something to apply only if a resource had drifted.
only: {terraform: ">= 0.15.4", opentofu: any} # -refresh-only
steps:
  - {run: apply, vars: {colour: red}}
  - {run: apply -refresh-only, vars: {colour: blue}}
expect:
  - when: {terraform: ">= 1.8, < 1.10"}
    outcome: fail
    step: apply-2
    error: Cannot apply non-applyable plan
  - outputs: {colour: blue}
