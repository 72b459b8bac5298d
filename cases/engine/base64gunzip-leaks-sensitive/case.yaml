title: base64gunzip prints a sensitive argument in its error
issue: https://github.com/opentofu/opentofu/pull/2503
tags: [sensitive, functions, fork]
only: {opentofu: ">= 1.7"} # no other engine has the function
expect:
  - when: {opentofu: "< 1.10"}
    outcome: fail
    step: validate
    error: placeholder!
  - bug: false
    outcome: fail
    step: validate
    error: failed to decode base64 data (sensitive value)
