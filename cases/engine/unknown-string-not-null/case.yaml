title: Comparing a partly unknown string with null is decided at plan time from 1.6
issue: https://github.com/hashicorp/terraform/pull/33234
tags: [feature, expressions]
# 1.6 tracks what is certain about an unknown value, such as that a string built
# from a template is never null. A count that rests on this fails on older engines.
only: {terraform: ">= 0.12", opentofu: any} # null
providers: {"null": 3.2.4}
expect:
  - when: {terraform: "< 1.6"}
    unsupported: true
    outputs: {present: (unknown)}
  - bug: false
    outputs: {present: true}
