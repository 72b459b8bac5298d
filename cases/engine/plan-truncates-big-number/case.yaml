title: The printed plan shows a number above 2^63 as another number
issue: https://github.com/hashicorp/terraform/pull/34702
tags: [silent, regression, rendering]
# The renderer of 1.4 passed numbers through a 64-bit float. The plan itself was right.
only: {terraform: ">= 0.14", opentofu: any} # older plans do not print outputs
steps: [plan]
expect:
  - when: {terraform: ">= 1.4, < 1.7.4"}
    bug: true
    stdout: serial = 123456789012345680000
  - bug: false
    stdout: serial = 123456789012345678901
