title: yamldecode of an empty document plans as unknown before 1.4 and as null after
issue: https://github.com/hashicorp/terraform/issues/32151
tags: [silent, functions, yaml]
# The decoder returned an unknown value for a document with nothing in it. The
# output goes through jsonencode, so the later value is the text "null".
engines:
  terraform: [0.12.31, 1.3.9, 1.5.7]
  opentofu: [1.11.5]
expect:
  - when: {terraform: "< 1.4"}
    outputs: {doc: (unknown)}
  - outputs: {doc: "null"}
