title: A removed block without lifecycle destroys on Terraform but only forgets on OpenTofu
issue: https://github.com/opentofu/opentofu/pull/2628
tags: [fork, upgrade, refactoring]
# Both engines added the block in 1.7, with opposite defaults. Every plan succeeds,
# so only the planned action shows that one of them deletes the object.
prior: {terraform: 1.5.7, dir: before}
engines:
  terraform: [1.5.7, 1.7.5, 1.15.5]
  opentofu: [1.9.1, 1.11.5]
expect:
  - when: {terraform: "< 1.7", opentofu: "< 1.7"}
    outcome: fail
    step: init
    error: Blocks of type "removed" are not expected here
  - when: {terraform: any}
    actions: {terraform_data.retired: delete}
  - actions: {terraform_data.retired: forget}
