# Placeholder credentials. A case's `env` and its provider blocks win over them.
env:
  OS_AUTH_URL: https://openstack.invalid/v3
  OS_USERNAME: placeholder
  OS_PASSWORD: placeholder
  OS_PROJECT_NAME: placeholder
  OS_DOMAIN_NAME: placeholder
  OS_REGION_NAME: RegionOne

stubs:
  openstack_compute_availability_zones_v2: {names: [nova]}
  openstack_compute_flavor_v2: {id: "1", name: stub, vcpus: 2, ram: 4096, disk: 20}
  openstack_compute_keypair_v2: {public_key: ssh-ed25519 stub}
  openstack_identity_auth_scope_v3: {project_id: stub, project_name: stub, user_id: stub, user_name: stub}
  openstack_images_image_v2: {id: 00000000-0000-0000-0000-000000000001, name: stub}
  openstack_networking_network_v2: {id: 00000000-0000-0000-0000-000000000002, name: stub}
  openstack_networking_subnet_v2:
    id: 00000000-0000-0000-0000-000000000003
    network_id: 00000000-0000-0000-0000-000000000002
    cidr: 10.0.0.0/24
  openstack_networking_router_v2: {id: 00000000-0000-0000-0000-000000000004, name: stub}
  openstack_networking_secgroup_v2: {id: 00000000-0000-0000-0000-000000000005, name: default}
