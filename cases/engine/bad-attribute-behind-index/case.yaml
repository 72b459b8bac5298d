title: A misspelt attribute passes validate behind a dynamic index
issue: https://github.com/hashicorp/terraform/pull/37298
tags: [silent]
only: {terraform: ">= 1.4", opentofu: any}
steps: [validate]
expect:
  - when: {terraform: "< 1.13", opentofu: any}
    bug: true
  - bug: false
    outcome: fail
    error: Invalid index
