- id: tfmatrix-check
  name: tfmatrix check
  description: Check each changed module on its declared floors and the newest releases.
  entry: tfmatrix check --quick
  language: python
  files: \.(tf|tofu|tfvars)(\.json)?$|\.(tf|tofu)(test|mock)\.(hcl|json)$|\.tftpl$
  require_serial: true
