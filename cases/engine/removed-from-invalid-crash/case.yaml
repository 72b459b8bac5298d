title: A removed block with a provisioner panics if its from is not an address
issue: https://github.com/opentofu/opentofu/issues/4319
tags: [crash, refactoring]
only: {terraform: ">= 1.9", opentofu: ">= 1.10"} # provisioners in removed blocks
expect:
  - when: {opentofu: "< 1.13"}
    outcome: crash
    step: init
    error: nil pointer dereference
  - bug: false
    outcome: fail
    step: init
    error: A single static variable reference is required
