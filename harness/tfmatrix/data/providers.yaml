# Providers outside the hashicorp namespace that conda-forge builds, as terraform-provider-TYPE.
conda_forge:
  - alekc/kubectl
  - cloudflare/cloudflare
  - cyrilgdn/postgresql
  - datadog/datadog
  - digitalocean/digitalocean
  - gitlabhq/gitlab
  - grafana/grafana
  - heroku/heroku
  - integrations/github
  - keycloak/keycloak
  - kreuzwerker/docker
  - mastercard/restapi
  - mrparkers/keycloak
  - oracle/oci
  - pagerduty/pagerduty
  - rancher/rancher2
  - terraform-provider-openstack/openstack

# Providers that talk to no cloud.
offline: [archive, cloudinit, external, ignition, local, "null", random, template, terraform, time, tls]

# The releases that speak each plugin protocol, for choosing one that an old engine can use.
protocols:
  hashicorp/null: {4: "< 3.0.0", 5: ">= 2.1.0"}
  hashicorp/template: {4: any, 5: ">= 2.1.0"}
