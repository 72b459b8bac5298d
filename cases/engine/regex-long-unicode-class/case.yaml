title: regex accepts long Unicode class names only in engines built with Go 1.25
issue: https://github.com/opentofu/opentofu/pull/3166
tags: [feature, functions]
# The syntax is Go's, so the build decides and not the version. The ranges are for
# the vendors' builds. Terraform 1.13.5 is left out: its source asks for Go 1.24,
# yet conda-forge's build of it accepts the pattern.
engines:
  terraform: [1.11.2, 1.14.3]
  opentofu: [1.9.1, 1.11.5]
expect:
  - when: {terraform: "< 1.14", opentofu: "< 1.11"}
    outcome: fail
    step: validate
    error: invalid character class range
  - outputs: {word: apples}
