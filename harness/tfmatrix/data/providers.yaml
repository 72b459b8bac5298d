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

# The releases that speak each plugin protocol, for choosing one that an old engine can use. Each edge
# is a release whose conda-forge build answered the handshake, or the major release after the last that did.
protocols:
  hashicorp/archive: {4: "< 2", 5: ">= 1.2"}
  hashicorp/aws: {4: "< 3", 5: ">= 2.30"}
  hashicorp/azurerm: {4: "<= 2.1", 5: ">= 1.35"}
  hashicorp/cloudinit: {5: any}
  hashicorp/dns: {4: "< 3", 5: ">= 2.1"}
  hashicorp/external: {4: "< 2", 5: ">= 1.1"}
  hashicorp/google: {4: "< 3", 5: ">= 2.18"}
  hashicorp/helm: {4: "< 2", 5: ">= 1.2, < 3", 6: ">= 3"}
  hashicorp/http: {4: "< 2", 5: ">= 1.1"}
  hashicorp/kubernetes: {4: "< 2", 5: ">= 1.11, < 3", 6: ">= 3"}
  hashicorp/local: {4: "< 2", 5: ">= 1.2"}
  hashicorp/null: {4: "< 3", 5: ">= 2"}
  hashicorp/random: {4: "< 3", 5: ">= 2.1"}
  hashicorp/template: {4: any, 5: ">= 2.2"}
  hashicorp/time: {4: "<= 0.5", 5: any}
  hashicorp/tls: {4: "< 3", 5: ">= 2"}
