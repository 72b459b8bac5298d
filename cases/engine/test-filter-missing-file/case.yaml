title: test -filter with a file that does not exist succeeds in silence
issue: https://github.com/hashicorp/terraform/pull/38603
tags: [silent, test]
# A misspelt name skips that file's tests. Terraform's changelog has a warning in 1.16.
only: {terraform: ">= 1.6", opentofu: any} # test
steps: [test -filter=mian.tftest.hcl -filter=main.tftest.hcl]
expect:
  - when: {terraform: "< 1.16", opentofu: any}
    bug: true
    no_warning: Unknown test file
  - bug: false
    warning: Unknown test file
