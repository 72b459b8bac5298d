title: From http 3, an error page is taken for the data, and the plan passes
issue: https://github.com/hashicorp/terraform-provider-http/pull/583
tags: [http, replies, breaking-change, silent]
# 3.0 stopped checking the status, on purpose. It now takes a postcondition on status_code.
engines: {terraform: [1.15.5], opentofu: [1.11.5]}
providers:
  http: [2.0.0, 3.3.0, 3.6.0]
replies:
  - request: GET files.example.test/allowed-addresses
    status: 404
    text: Not Found
expect:
  - when: {http: "< 3"}
    bug: false
    outcome: fail
    step: plan
    error: "Response code: 404"
  - bug: true
    outputs: {addresses: Not Found}
