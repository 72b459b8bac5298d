title: The printed plan drops the end of a string that begins as JSON
issue: https://github.com/hashicorp/terraform/pull/34959
tags: [silent, regression, rendering]
# The renderer decoded the first JSON value and did not look at what followed it.
only: {terraform: ">= 0.14", opentofu: any} # older plans do not print outputs
steps: [plan]
expect:
  - when: {terraform: ">= 1.7.4, < 1.8.1", opentofu: any}
    bug: true
    stdout: line = jsonencode(
  - bug: false
    stdout: is the first entry
