title: A template may call templatefile on OpenTofu but not on Terraform
issue: https://github.com/hashicorp/terraform/issues/33272
tags: [fork, functions, templates]
# Terraform forbids the call to rule out endless recursion. OpenTofu 1.7 allows it,
# to a limited depth: https://github.com/opentofu/opentofu/pull/1250
engines:
  terraform: [0.12.31, 1.15.5]
  opentofu: [1.9.1, 1.11.5]
expect:
  - when: {terraform: any, opentofu: "< 1.7"}
    outcome: fail
    step: validate
    error: cannot recursively call templatefile
  - outcome: pass
