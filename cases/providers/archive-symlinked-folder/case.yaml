title: archive_file fails on a folder that holds a link to another folder
issue: https://github.com/hashicorp/terraform-provider-archive/pull/183
tags: [archive, apply]
engines: {terraform: [1.15.5], opentofu: [1.11.5]}
providers:
  archive: [2.3.0, 2.4.1, 2.7.1]
steps: [apply]
expect:
  - when: {archive: "< 2.4"}
    outcome: fail
    step: apply
    error: is a directory
