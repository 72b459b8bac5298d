resource "terraform_data" "wanted" {}

resource "terraform_data" "other" {}
