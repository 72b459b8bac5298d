title: A new value_wo_version of an SSM parameter does not plan a new version
issue: https://github.com/hashicorp/terraform-provider-aws/issues/42841
tags: [aws, silent]
# Whatever follows the parameter's version is then left out of that apply.
engines: {terraform: [1.15.5]}
providers:
  aws: [5.100.0, 6.46.0]
cloud: emulated
steps:
  - {run: apply, vars: {generation: 1}}
  - {run: plan, vars: {generation: 2}}
expect:
  - bug: true
    outputs: {version: 1}
    actions: {aws_ssm_parameter.ticket: update}
