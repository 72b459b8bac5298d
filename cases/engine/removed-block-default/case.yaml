title: A removed block without lifecycle only forgets on OpenTofu, where Terraform destroys
issue: https://github.com/opentofu/opentofu/pull/2628
tags: [fork, upgrade, refactoring]
# Both engines added the block in 1.7, with opposite defaults. Every plan succeeds,
# so only the planned action shows that one of them deletes the object.
prior: {terraform: 1.5.7, dir: before}
only: {terraform: ">= 1.5.7", opentofu: any} # the prior state is from 1.5.7
expect:
  - when: {terraform: "< 1.7", opentofu: "< 1.7"}
    unsupported: true
    outcome: fail
    step: init
    error: Blocks of type "removed" are not expected here
  - when: {terraform: any}
    bug: false
    actions: {terraform_data.retired: delete}
  - bug: true
    actions: {terraform_data.retired: forget}
