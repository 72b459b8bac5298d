title: yamldecode of an empty document gives a value that never becomes known
issue: https://github.com/hashicorp/terraform/issues/32151
tags: [silent, functions, yaml]
# The decoder returned an unknown value for a document with nothing in it. The
# output goes through jsonencode, so the later value is the text "null".
only: {terraform: ">= 0.12.2", opentofu: any} # yamldecode
expect:
  - when: {terraform: "< 1.4"}
    bug: true
    outputs: {doc: (unknown)}
  - bug: false
    outputs: {doc: "null"}
