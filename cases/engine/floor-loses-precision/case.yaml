title: floor changes a whole number that needs more than 53 bits
issue: https://github.com/hashicorp/terraform/pull/29110
tags: [silent, functions]
only: {terraform: ">= 0.12", opentofu: any} # older numbers have 64 bits
expect:
  - when: {terraform: "< 1.0.2"}
    bug: true
    outputs: {serial: "9007199254740992"}
  - bug: false
    outputs: {serial: "9007199254740993"}
