# The configuration declares `data "ignition_user"` but refers to it without `data.`, so Terraform looks for a
# managed resource. Terraform itself catches the mistake, with any provider: the template variants show that.
# The example in the documentation of 0.9.1 had the same omission.
title: A data source is referred to without its data. prefix
issue: https://github.com/hashicorp/terraform/issues/13082
tags: [ignition, references]
providers:
  ignition: {version: 1.1.0, optional: true}
  template: 2.2.0
schemas:
  ignition:
    1.1.0: schemas/ignition-1.1.0.json
    1.2.1: schemas/ignition-1.2.1.json
variants:
  broken:
    expect: &undeclared
      - when: {terraform: "< 0.10"}
        outcome: fail
        step: validate
        error: &unknown /unknown resource '(ignition_user|template_file).admin' referenced/
      - when: {terraform: "< 0.12"}
        outcome: fail
        step: init
        error: *unknown
      - outcome: fail
        step: validate
        error: Reference to undeclared resource
  fixed:
    providers:
      ignition: [{version: 1.1.0, optional: true}, {version: 1.2.1, optional: true}]
    expect:
      - when: {ignition: ">= 1.2"}
        bug: false
        outcome: fail
        step: plan
        error: make sure you're using .rendered and not .id
        note: This is the provider's own logic, so it takes the real build.
  fixed-rendered:
    only: {ignition: ">= 1.2"}
    providers:
      ignition: {version: 1.2.1, optional: true}
  broken-template:
    expect: *undeclared
  fixed-template: {}
  # Declaring it as a resource makes the reference right, and earns a warning.
  resource-form-template:
    expect:
      - bug: false
        warning: using template_file as a resource is deprecated
