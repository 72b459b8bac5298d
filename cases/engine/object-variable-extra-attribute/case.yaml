title: A misspelt optional attribute is dropped in silence, except on OpenTofu 1.11
issue: https://github.com/opentofu/opentofu/pull/3292
tags: [warning, fork, variables]
# Converting to an object type discards the attributes that it does not name, so
# the default wins everywhere. Only OpenTofu says so.
engines:
  terraform: [1.3.9, 1.15.5]
  opentofu: [1.9.1, 1.11.5]
expect:
  - when: {opentofu: ">= 1.11"}
    warning: Object attribute is ignored
    outputs: {size: 10}
  - no_warning: Object attribute is ignored
    outputs: {size: 10}
