# An untyped variable is an object, and `cond ? {for ...} : {}` works only if all the selected entries convert
# to one map element type. They do not when one node alone has `cloudinit`. No version makes `broken` pass;
# only the wording changes.
title: A conditional over nodes of different shapes has inconsistent result types
issue: https://github.com/elastisys/compliantkubernetes-kubespray/issues/302
tags: [types]
only: {terraform: ">= 0.12", opentofu: any} # older engines cannot parse it
variants:
  broken:
    expect:
      - when: {terraform: "< 1.2"}
        outcome: fail
        step: plan
        error: [Inconsistent conditional result types, object and object]
      - outcome: fail
        step: plan
        error: [Inconsistent conditional result types, includes object attribute "plain"]
  # One type for every node, with optional().
  fixed:
    expect:
      - when: {terraform: "< 0.14"}
        unsupported: true
        outcome: fail
        error: Keyword "optional" is not a valid type constructor
      - when: {terraform: "< 1.3"}
        unsupported: true
        outcome: fail
        error: /[Oo]ptional/
        note: optional() was an experiment until 1.3. No release from 0.14 to 1.2 has been run.
  # What kubespray merged.
  fixed-tomap:
    expect:
      - when: {terraform: "< 0.13"}
        outcome: fail
        step: plan
        error: Inconsistent conditional result types
  fixed-no-conditional: {}
  # map(any) does not help.
  typed-map-any:
    expect:
      - bug: false
        outcome: fail
        step: plan
        error: all map elements must have the same type
  # The report's `experiments` line is not the cause, and hides the bug.
  broken-experiment:
    only: [{terraform: ">= 0.12, < 0.14"}, {terraform: ">= 1.3", opentofu: any}]
    expect:
      - when: {terraform: "< 0.14"}
        unsupported: true
        outcome: fail
        error: Unknown experiment keyword
      - when: {terraform: "< 1.8", opentofu: any}
        bug: false
        outcome: fail
        step: init
        error: Experiment has concluded
      - bug: false
        outcome: fail
        step: init
        error: Module uses experimental features
