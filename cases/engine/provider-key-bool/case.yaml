title: A provider instance cannot be chosen by a bool, though its key converts to a string
issue: https://github.com/opentofu/opentofu/issues/2378
tags: [providers, fork]
only: {opentofu: ">= 1.9"} # no other engine has for_each on a provider
providers: {random: 3.6.1}
expect:
  - when: {opentofu: "< 1.10"}
    outcome: fail
    step: plan
    error: Invalid provider instance key
  - actions: {random_pet.on: create}
