title: The import command accepts an instance key that the configuration does not have
issue: https://github.com/opentofu/opentofu/pull/3106
tags: [silent, import]
# The object enters the state under that key, and the next apply destroys it.
only: {terraform: ">= 1.4", opentofu: any} # terraform_data
steps: ['import ''terraform_data.disk["sotrage"]'' disk-1']
expect:
  - when: {terraform: "< 1.6", opentofu: "< 1.11"}
    bug: true
    stdout: Import successful
  - bug: false
    outcome: fail
    step: import
    error: Configuration for import target does not exist
