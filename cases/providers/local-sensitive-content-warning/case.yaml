title: local 2.2.0 starts warning about sensitive_content
issue: https://github.com/c6fc/npk/issues/63
tags: [local, warning]
# 2.2.0 added local_sensitive_file and deprecated the argument. The move to the
# plugin framework in 2.3.0 reworded the summary and kept the detail.
engines:
  terraform: [1.15.5]
  opentofu: [1.11.5]
providers:
  local: [2.1.0, 2.2.0, 2.2.3, 2.3.0, 2.9.0]
expect:
  - when: {local: "< 2.2"}
    bug: false
    no_warning: local_sensitive_file
  - when: {local: "< 2.3"}
    bug: true
    warning: [Argument is deprecated, Use the `local_sensitive_file` resource instead]
  - bug: true
    warning: [Attribute Deprecated, Use the `local_sensitive_file` resource instead]
