title: The archive_file resource warns that it is deprecated, though it is here to stay
issue: https://github.com/hashicorp/terraform-provider-archive/issues/218
tags: [archive, warning]
# The warning sent users to the data source of the same name. The move to the plugin
# framework in 2.3.0 reworded it, and 2.7.0 withdrew it.
engines:
  terraform: [1.15.5]
  opentofu: [1.11.5]
providers:
  archive: [2.2.0, 2.3.0, 2.4.2, 2.7.1]
expect:
  - when: {archive: "< 2.3"}
    bug: true
    warning: using archive_file as a resource is deprecated
  - when: {archive: "< 2.7"}
    bug: true
    warning: This resource is deprecated
  - bug: false
    no_warning: deprecated
