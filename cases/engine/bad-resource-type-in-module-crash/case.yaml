title: A resource type that implies an invalid provider name panics inside a module
issue: https://github.com/hashicorp/terraform/pull/31573
tags: [crash, modules, syntax]
only: {terraform: ">= 0.13", opentofu: any} # providers' addresses
expect:
  - when: {terraform: "< 1.2.7"}
    outcome: crash
    step: init
    error: called ForDisplay on zero-value addrs.Provider
  - bug: false
    outcome: fail
    step: init
    error: Invalid provider local name
