title: A template may call templatefile on OpenTofu but not on Terraform
issue: https://github.com/hashicorp/terraform/issues/33272
tags: [feature, fork, functions, templates]
# Terraform forbids the call to rule out endless recursion. OpenTofu 1.7 allows it,
# to a limited depth: https://github.com/opentofu/opentofu/pull/1250
only: {terraform: ">= 0.12", opentofu: any} # templatefile
expect:
  - when: {terraform: any, opentofu: "< 1.7"}
    unsupported: true
    outcome: fail
    step: validate
    error: cannot recursively call templatefile
  - outcome: pass
