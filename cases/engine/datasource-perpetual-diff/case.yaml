title: A data source with depends_on is read again in every plan, and replaces what uses it
issue: https://github.com/hashicorp/terraform/issues/26970
tags: [silent, data-sources]
# Before 0.13, depends_on always put the read off until the apply. That this was the
# reporter's cause is inferred.
only: {terraform: ">= 0.12", opentofu: any} # older plans cannot be read
providers: {"null": 3.2.4}
steps: [apply, plan]
expect:
  - when: {terraform: "< 0.13"}
    bug: true
    actions: {data.null_data_source.lookup: read, null_resource.user: replace}
  - bug: false
    actions: {}
