title: A random_password of more than 72 characters cannot be made
issue: https://github.com/hashicorp/terraform-provider-random/pull/397
tags: [random, regression, apply]
# A newer bcrypt library refused what it used to cut short.
engines: {terraform: [1.15.5], opentofu: [1.11.5]}
providers:
  random: [3.4.3, 3.5.0, 3.5.1, 3.9.0]
steps: [apply]
expect:
  - when: {random: 3.5.0}
    outcome: fail
    step: apply
    error: password length exceeds 72 bytes
