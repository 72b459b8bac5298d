import {
  to = terraform_data.adopted
  id = ""
}

resource "terraform_data" "adopted" {}
