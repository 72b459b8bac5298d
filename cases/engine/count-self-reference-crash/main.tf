resource "terraform_data" "node" {
  count = terraform_data.node[0].input
}
