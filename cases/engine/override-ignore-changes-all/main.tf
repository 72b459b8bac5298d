variable "image" {}

resource "null_resource" "host" {
  triggers = { image = var.image }
}
