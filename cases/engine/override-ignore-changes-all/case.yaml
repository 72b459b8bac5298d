title: ignore_changes = all has no effect in an override file
issue: https://github.com/hashicorp/terraform/pull/29849
tags: [silent, lifecycle, syntax]
only: {terraform: ">= 0.12", opentofu: any} # the keyword
providers: {"null": 3.2.4}
steps:
  - {run: apply, vars: {image: old}}
  - {run: plan, vars: {image: new}}
expect:
  - when: {terraform: "< 1.0.11"}
    bug: true
    actions: {null_resource.host: replace}
  - bug: false
    actions: {}
