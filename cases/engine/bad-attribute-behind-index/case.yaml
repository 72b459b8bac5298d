title: A misspelt attribute passes validate when it is written as an index
issue: https://github.com/hashicorp/terraform/pull/37298
tags: [silent, expressions]
only: {terraform: ">= 0.12", opentofu: any} # the syntax
steps: [validate]
expect:
  - when: {terraform: "< 1.13", opentofu: any}
    bug: true
  - bug: false
    outcome: fail
    error: Invalid index
