title: An import with for_each is refused when the instances are its module's, not its resource's
issue: https://github.com/hashicorp/terraform/pull/36119
tags: [regression, import]
only: {terraform: ">= 1.7", opentofu: ">= 1.7"} # for_each on import
expect:
  - when: {terraform: 1.10.0}
    outcome: fail
    step: validate
    error: Use of import for_each in an invalid context
