title: An import whose target is only in the state gets a misleading error, or none
issue: https://github.com/hashicorp/terraform/issues/38660
tags: [regression, import, state]
# The right error is that the target has no configuration. From 1.10 two checks race,
# and the loser's message, which calls it a bug in Terraform, comes in most runs.
# The changelog has the fix in 1.16.
only: {terraform: ">= 1.5", opentofu: any} # import blocks
prior: {dir: before}
expect:
  - when: {terraform: "< 1.6"}
    bug: true
    actions: {terraform_data.old: delete}
    note: The import is ignored, and the object is destroyed.
  - when: {terraform: ">= 1.10, < 1.16"}
    outcome: fail
    step: plan
    error: /Resource has no configuration|Configuration for import target does not exist/
    note: Either message may come, from one run to the next.
  - bug: false
    outcome: fail
    step: plan
    error: Configuration for import target does not exist
