title: replace_triggered_by does not fire when its resource is created anew
issue: https://github.com/opentofu/opentofu/issues/3714
tags: [silent, lifecycle, state]
# After `state rm` the host is made again, but its set-up is not replaced with it.
only: {terraform: ">= 1.4", opentofu: any} # terraform_data
steps: [apply, state rm terraform_data.host, plan]
expect:
  - bug: true
    actions: {terraform_data.host: create, terraform_data.setup: no-op}
