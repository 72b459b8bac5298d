title: format with a null argument yields a value that never becomes known
issue: https://github.com/hashicorp/terraform/issues/36306
tags: [silent, regression, functions]
# An untyped null made the call return unknown before the function ran: the plan
# passes and the apply fails. Terraform's edges are the first versions seen;
# OpenTofu's is from its changelog.
only: {terraform: ">= 0.12", opentofu: any} # null
expect:
  - when: {terraform: ">= 1.7.5, < 1.13.5", opentofu: "< 1.10"}
    bug: true
    outputs: {text: (unknown)}
  - bug: false
    outputs: {text: limit=null}
