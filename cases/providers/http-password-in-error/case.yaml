title: A failed request prints the password that is in its URL
issue: https://github.com/hashicorp/terraform-provider-http/pull/429
tags: [http, replies, sensitive]
engines: {terraform: [1.15.5], opentofu: [1.11.5]}
providers:
  http: [3.4.1, 3.4.3, 3.6.0]
replies:
  - request: GET api.example.test/health
    status: 500
expect:
  - when: {http: "< 3.4.3"}
    outcome: fail
    step: plan
    error: ana:placeholder@api.example.test/health giving up
  - bug: false
    outcome: fail
    step: plan
    error: ana:xxxxx@api.example.test/health giving up
