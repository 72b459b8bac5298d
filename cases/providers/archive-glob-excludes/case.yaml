title: A pattern in excludes matches nothing before archive 2.5
issue: https://github.com/hashicorp/terraform-provider-archive/issues/354
tags: [archive, silent]
# Entries were compared as exact names, so "*.bak" excluded nothing and raised no
# error. The same configuration gives a different archive after the upgrade.
engines:
  terraform: [1.15.5]
  opentofu: [1.11.5]
providers:
  archive: [2.4.2, 2.7.1]
expect:
  - when: {archive: "< 2.5"}
    bug: true
    outputs: {excluded: false}
  - bug: false
    outputs: {excluded: true}
