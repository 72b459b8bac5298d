title: plantimestamp returns a date in the year 1 during validate
issue: https://github.com/hashicorp/terraform/issues/35902
tags: [functions]
# There is no plan yet, so the function gave Go's zero time and sound configurations
# failed on it. Terraform 1.10 and OpenTofu 1.9.1 return an unknown value.
only: {terraform: ">= 1.5", opentofu: any} # plantimestamp
expect:
  - when: {terraform: "< 1.10", opentofu: "< 1.9.1"}
    outcome: fail
    step: validate
    error: end must be greater than start
  - outputs: {any_years: true}
