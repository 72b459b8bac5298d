title: A key vault's name with two hyphens in a row plans cleanly, though Azure refuses it
issue: https://github.com/hashicorp/terraform-provider-azurerm/pull/30453
tags: [azurerm, validation, silent]
# The plan needs only the shipped sign-in replies. That Azure refuses the name is from the report.
# The check was first seen in 4.74.0.
engines: {terraform: [1.15.5]}
providers:
  azurerm: [3.62.1, 4.74.0]
expect:
  - when: {azurerm: "< 4.74"}
    bug: true
    actions: {azurerm_key_vault.keys: create}
  - bug: false
    outcome: fail
    error: consecutive hyphens
