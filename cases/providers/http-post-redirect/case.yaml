title: A POST does not follow a temporary redirect
issue: https://github.com/hashicorp/terraform-provider-http/pull/346
tags: [http, replies, regression, silent]
# The retrying client that came with 3.3 could not send the body a second time.
engines: {terraform: [1.15.5], opentofu: [1.11.5]}
providers:
  http: [3.2.1, 3.3.0, 3.4.0, 3.4.1, 3.6.0]
replies:
  - request: POST api.example.test/v1/search
    status: 307
    headers: {location: /v2/search}
  - request: POST api.example.test/v2/search
    containing: teal
    text: found
expect:
  - when: {http: ">= 3.3, < 3.4.1"}
    bug: true
    outputs: {status: 307}
  - bug: false
    outputs: {status: 200}
