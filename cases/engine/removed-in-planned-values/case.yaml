title: The JSON plan lists a resource that is being forgotten among its planned values
issue: https://github.com/hashicorp/terraform/pull/38665
tags: [silent, json, refactoring]
only: {terraform: ">= 1.7", opentofu: ">= 1.10"} # removed blocks with lifecycle
steps:
  - {run: apply, dir: before}
  - plan -out=saved
  - show -json saved
expect:
  - when: {terraform: "< 1.15.6", opentofu: any}
    bug: true
    stdout: '"planned_values":{"root_module":{"resources":[{"address":"terraform_data.retired"'
  - bug: false
    stdout: '"planned_values":{"root_module":{}}'
