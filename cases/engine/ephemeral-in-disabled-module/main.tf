module "optional" {
  source = "./optional"
  count  = 0
}

resource "terraform_data" "other" {}
