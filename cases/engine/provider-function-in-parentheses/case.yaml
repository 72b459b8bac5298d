title: A provider's function is not found when the call stands in parentheses
issue: https://github.com/opentofu/opentofu/pull/3402
tags: [functions, providers]
only: {terraform: ">= 1.8", opentofu: ">= 1.7"} # providers' functions
providers: {time: 0.13.1}
expect:
  - when: {opentofu: "< 1.10.7"}
    outcome: fail
    step: validate
    error: There are no functions in namespace
  - outputs: {year: 2020}
