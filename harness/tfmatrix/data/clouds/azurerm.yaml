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
  - request: GET management.*/subscriptions/*-*/providers
    headers: {content-type: application/json}
    text: '{"value": ${resource_providers}}'

# The resource providers that azurerm registers as it starts, less "Microsoft.". They are registered already.
registered: >-
  AVS ApiManagement AppConfiguration AppPlatform Authorization Automation Blueprint BotService Cache Cdn
  CognitiveServices Compute ContainerInstance ContainerRegistry ContainerService CostManagement
  CustomProviders DBforMariaDB DBforMySQL DBforPostgreSQL DataFactory DataLakeAnalytics DataLakeStore
  DataMigration DataProtection Databricks DesktopVirtualization DevSpaces DevTestLab Devices DocumentDB
  EventGrid EventHub GuestConfiguration HDInsight HealthcareApis KeyVault Kusto Logic
  MachineLearningServices Maintenance ManagedIdentity ManagedServices Management Maps MarketplaceOrdering
  Media MixedReality Network NotificationHubs OperationalInsights OperationsManagement PolicyInsights
  PowerBIDedicated RecoveryServices Relay Resources Search Security SecurityInsights ServiceBus
  ServiceFabric ServiceFabricMesh SignalRService Sql Storage StreamAnalytics TimeSeriesInsights Web insights

cannot_sign_in:
  "wasn't returned from the Azure API": >-
    azurerm registers a resource provider that the sign-in does not list: answer that call under `replies`
  "(?is)(reading (OIDC Token|Client Secret|Client ID) from file|could not read PKCS#12 archive).*no such file": >-
    Azure's sign-in reads a file: point it at a made-up one, under `files`
  "(?is)Azure CLI.*executable file not found": >-
    Azure's sign-in asks for `az`, which is not in the cell: give it a made-up `client_secret`

refusals:
  - request: "* management.*"
    <<: &refused
      status: 400
      json: {error: {code: Refused, message: "${mark}"}}
  - {request: "* login.*", <<: *refused}
  - {request: "* graph.*", <<: *refused}
  - {request: "* *.azure.net/*", <<: *refused}
