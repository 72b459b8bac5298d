title: A provider_meta label that is not a valid provider name panics the configuration loader
issue: https://github.com/hashicorp/terraform/pull/35842
tags: [crash, syntax]
# The label was turned into a provider address without being checked. Fixed engines
# still fail at init, and their message also says "dots are not allowed", so
# neither the exit status nor that fragment finds the fix.
only: {terraform: ">= 0.12", opentofu: any}
expect:
  - when: {terraform: "< 0.13"}
    unsupported: true
    outcome: fail
    step: validate
    error: Unsupported block type
  - when: {terraform: "< 1.9.8", opentofu: "< 1.10"}
    outcome: crash
    step: init
    error: dots are not allowed
  - bug: false
    outcome: fail
    step: init
    error: Invalid provider local name
