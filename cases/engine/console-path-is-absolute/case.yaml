title: console gives an absolute path for path.module, where a configuration gets "."
issue: https://github.com/hashicorp/terraform/pull/27263
tags: [silent, console]
only: {terraform: ">= 0.12", opentofu: any} # the syntax
steps: [{run: console, stdin: 'path.module == "."'}]
expect:
  - when: {terraform: "< 0.15"}
    bug: true
    stdout: "false"
  - bug: false
    stdout: "true"
