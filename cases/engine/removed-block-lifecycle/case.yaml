title: A removed block with lifecycle, as Terraform needs it to keep an object, stops OpenTofu's init
issue: https://github.com/opentofu/opentofu/issues/2556
tags: [fork, refactoring]
# A published module that has one could not be used at all. OpenTofu 1.10 takes the block.
only: {terraform: ">= 1.7", opentofu: ">= 1.7"} # removed blocks
expect:
  - when: {opentofu: "< 1.10"}
    outcome: fail
    step: init
    error: Blocks of type "lifecycle" are not expected here
