title: The http data source warns that XML may be binary data
issue: https://github.com/hashicorp/terraform-provider-http/issues/99
tags: [http, replies, warning]
# The provider went by a short list of content types. 3.4 looks at the body.
engines: {terraform: [1.15.5], opentofu: [1.11.5]}
providers:
  http: [2.0.0, 3.3.0, 3.4.0, 3.6.0]
replies:
  - request: GET login.example.test/metadata
    headers: {content-type: application/xml}
    text: <provider name="example"/>
expect:
  - when: {http: "< 3.4"}
    bug: true
    warning: Content-Type is not recognized as a text type
  - bug: false
    no_warning: Content-Type
