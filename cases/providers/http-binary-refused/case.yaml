title: The http data source refuses a text file that is served as application/octet-stream
issue: https://github.com/hashicorp/terraform-provider-http/pull/50
tags: [http, replies]
# Release downloads are often served so. 2.0 made the error a warning.
engines: {terraform: [1.15.5], opentofu: [1.11.5]}
providers:
  http: [1.2.0, 2.0.0, 3.6.0]
replies:
  - request: GET files.example.test/VERSION
    headers: {content-type: application/octet-stream}
    text: v1.2.3
expect:
  - when: {http: "< 2"}
    outcome: fail
    step: plan
    error: Content-Type is not a text type
  - outputs: {version: v1.2.3}
