title: init -upgrade leaves the old constraints in the lock file
issue: https://github.com/hashicorp/terraform/issues/34154
tags: [silent, init, lock-file]
# The file is rewritten only when the chosen version or its hashes change. The report
# is labelled an enhancement, and no release mends it.
only: {terraform: ">= 0.14", opentofu: any} # the lock file
providers: {random: 3.6.1}
steps:
  - {run: init, dir: before}
  - init -upgrade
expect:
  - bug: true
    files: {.terraform.lock.hcl: 'constraints = ">= 3.0.0"'}
