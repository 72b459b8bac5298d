title: regex accepts long Unicode class names only in engines built with Go 1.25
issue: https://github.com/opentofu/opentofu/pull/3166
tags: [feature, functions]
# The syntax is Go's, so the build decides and not the version. The ranges are for
# the vendors' builds. Terraform 1.13.5 is left out: its source asks for Go 1.24,
# yet conda-forge's build of it accepts the pattern.
only: {terraform: ">= 0.12.7, != 1.13.5", opentofu: any}
expect:
  - when: {terraform: "< 1.14", opentofu: "< 1.11"}
    unsupported: true
    outcome: fail
    step: validate
    error: invalid character class range
  - outputs: {word: apples}
