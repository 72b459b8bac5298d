title: A plan saved before there was any state can be applied a second time
issue: https://github.com/hashicorp/terraform/issues/27721
tags: [silent, apply, state]
# The second apply makes everything again, and the state forgets the first objects.
only: {terraform: ">= 0.12", opentofu: any} # the provider's protocol
providers: {"null": 3.2.4}
steps: [plan -out=saved, apply saved, apply saved]
expect:
  - when: {terraform: "< 1.3"}
    bug: true
    stdout: 1 added
  - bug: false
    outcome: fail
    step: apply-2
    error: Saved plan is stale
