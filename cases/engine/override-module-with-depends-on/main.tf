resource "null_resource" "first" {}

module "child" {
  source     = "./child"
  name       = "base"
  depends_on = [null_resource.first]
}
