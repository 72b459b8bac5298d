title: test panics when a mocked provider has an ephemeral resource
issue: https://github.com/opentofu/opentofu/issues/4251
tags: [crash, test, ephemeral]
# The mock left the calls for ephemeral resources unwritten; OpenTofu's changelog has
# the fix in 1.11.9 and 1.12.2. The report says that no such resource need be declared.
only: {terraform: ">= 1.10", opentofu: ">= 1.11"} # ephemeral resources
providers: {random: 3.8.1}
steps: [test]
expect:
  - when: [{opentofu: "< 1.11.9"}, {opentofu: ">= 1.12, < 1.12.2"}]
    outcome: crash
    step: test
    error: implement me
  - when: {terraform: any}
    unsupported: true
    outcome: fail
    step: test
    error: No ephemeral resource types in mock providers
    note: Terraform cannot mock them either, and says so.
