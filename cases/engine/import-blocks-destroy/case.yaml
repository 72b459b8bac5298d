title: An import block for an object that is gone stops destroy
issue: https://github.com/hashicorp/terraform/pull/35272
tags: [import, destroy]
# The refresh before a destroy tried the import. An id that cannot be imported stands for
# an object that an earlier, interrupted destroy has already removed.
only: {terraform: ">= 1.5", opentofu: any} # import blocks
providers: {random: 3.6.1}
steps:
  - {run: apply, dir: before}
  - destroy
expect:
  - when: {terraform: "< 1.9", opentofu: "< 1.9"}
    outcome: fail
    step: destroy
    error: Import Random Integer Error
