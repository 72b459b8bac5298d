title: local_file does not notice that its file's permissions have changed
issue: https://github.com/hashicorp/terraform-provider-local/issues/87
tags: [local, silent, drift]
engines: {terraform: [1.15.5], opentofu: [1.11.5]}
providers:
  local: [2.1.0, 2.9.0]
steps: [apply, plan]
expect:
  - bug: true
    actions: {}
