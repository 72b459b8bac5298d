variable "nodes" {
  default   = 1
  ephemeral = true
}

resource "terraform_data" "node" {
  count = var.nodes
}
