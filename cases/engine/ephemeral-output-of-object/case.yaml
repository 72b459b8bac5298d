title: An ephemeral output may not be an object built from ephemeral values
issue: https://github.com/hashicorp/terraform/pull/37210
tags: [ephemeral, modules]
only: {terraform: ">= 1.10", opentofu: ">= 1.11"} # ephemeral outputs
expect:
  - when: {terraform: "< 1.12.2"}
    outcome: fail
    error: Value not allowed in ephemeral output
