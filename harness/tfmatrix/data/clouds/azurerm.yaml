domains: [azure.com, azure.net, windows.net, microsoft.com, microsoftonline.com]

# Placeholder credentials. A case's `env` and its provider blocks win over them.
env:
  ARM_CLIENT_ID: 00000000-0000-0000-0000-000000000001
  ARM_CLIENT_SECRET: placeholder
  ARM_TENANT_ID: 00000000-0000-0000-0000-000000000002
  ARM_SUBSCRIPTION_ID: 00000000-0000-0000-0000-000000000003
  ARM_PROVIDER_ENHANCED_VALIDATION: "false" # it holds locations against a list that only Azure has

sign_in:
  - request: POST login.*/*/oauth2/v2.0/token
    json: {access_token: "${token}", token_type: Bearer, expires_in: 86400}
  - request: POST login.*/*/oauth2/token
    json: {access_token: "${token}", token_type: Bearer, expires_in: "86400", expires_on: "4102444800"}
  # With no resource provider listed, none is left to register.
  - request: GET management.*/subscriptions/*-*/providers
    json: {value: []}

refusals:
  - request: "* management.*"
    <<: &refused
      status: 400
      json: {error: {code: Refused, message: "${mark}"}}
  - {request: "* login.*", <<: *refused}
  - {request: "* graph.*", <<: *refused}
  - {request: "* *.azure.net/*", <<: *refused}
