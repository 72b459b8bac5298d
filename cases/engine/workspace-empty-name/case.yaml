title: workspace new accepts an empty name
issue: https://github.com/hashicorp/terraform/pull/37267
tags: [silent, workspaces]
# An unset shell variable is enough to get there. Terraform 1.13 refuses the name.
only: {terraform: ">= 0.11.14", opentofu: any}
steps: ['workspace new ""']
expect:
  - when: {terraform: "< 1.13", opentofu: any}
    bug: true
    stdout: Created and switched to workspace ""
  - bug: false
    outcome: fail
    step: workspace
    error: The workspace name "" is not allowed
