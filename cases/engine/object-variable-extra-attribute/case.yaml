title: A misspelt optional attribute is dropped in silence
issue: https://github.com/opentofu/opentofu/pull/3292
tags: [warning, fork, variables]
# Converting to an object type discards the attributes that it does not name, so
# the default wins everywhere. Only OpenTofu says so.
only: {terraform: ">= 1.3", opentofu: any} # optional()
expect:
  - when: {opentofu: ">= 1.11"}
    bug: false
    warning: Object attribute is ignored
    outputs: {size: 10}
  - bug: true
    no_warning: Object attribute is ignored
    outputs: {size: 10}
