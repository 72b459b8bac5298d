domains: [googleapis.com]

# Placeholder credentials. A case's `env` and its provider blocks win over them.
env:
  GOOGLE_OAUTH_ACCESS_TOKEN: placeholder
  GOOGLE_PROJECT: stub-project
  GOOGLE_REGION: us-central1
  GOOGLE_ZONE: us-central1-a
  GCE_METADATA_HOST: 127.0.0.1:9

sign_in:
  - request: POST oauth2.googleapis.com/token
    json: &token {access_token: placeholder, token_type: Bearer, expires_in: 86400}
  - {request: POST accounts.google.com/o/oauth2/token, json: *token}
  - {request: POST sts.googleapis.com/v1/token, json: *token}
  - request: POST iamcredentials.googleapis.com/*:generateAccessToken
    json: {accessToken: placeholder, expireTime: "2100-01-01T00:00:00Z"}
  - request: GET openidconnect.googleapis.com/v1/userinfo
    json: {email: stub@example.com}

refusals:
  - request: "* *.googleapis.com/*"
    status: 400
    json: {error: {code: 400, message: "${mark}"}}

cannot_sign_in:
  # A path that names no file is read as JSON, already by `validate`.
  "(?is)JSON credentials .*not valid.*invalid character|unable to parse credentials|Error loading credentials": >-
    google reads its credentials from a file: point it at a made-up key, under `files`

# ${name} in a stub is the data source's own argument, else the provider's setting, else this default.
defaults:
  project: stub-project
  region: us-central1
  name: stub

stubs:
  google_client_openid_userinfo: {email: stub@example.com}
  google_project:
    id: projects/${project}
    project_id: ${project}
    name: ${project}
    number: "123456789012"
  google_compute_zones:
    names: ["${region}-a", "${region}-b", "${region}-c"]
  google_compute_regions:
    names: [europe-west1, us-central1, us-east1]
  google_compute_image:
    id: projects/${project}/global/images/stub
    self_link: projects/${project}/global/images/stub
    name: stub
  google_compute_network:
    id: projects/${project}/global/networks/${name}
    self_link: projects/${project}/global/networks/${name}
  google_compute_subnetwork:
    id: projects/${project}/regions/${region}/subnetworks/${name}
    self_link: projects/${project}/regions/${region}/subnetworks/${name}
    network: projects/${project}/global/networks/stub
    ip_cidr_range: 10.0.0.0/24
  google_compute_default_service_account:
    email: stub@${project}.iam.gserviceaccount.com
  google_storage_project_service_account:
    email_address: stub@${project}.iam.gserviceaccount.com
  google_container_engine_versions:
    latest_master_version: 1.30.0
    latest_node_version: 1.30.0
    default_cluster_version: 1.30.0
    valid_master_versions: [1.30.0]
    valid_node_versions: [1.30.0]
