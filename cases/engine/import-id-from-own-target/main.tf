import {
  to = terraform_data.adopted[0]
  id = terraform_data.adopted[0].input
}

resource "terraform_data" "adopted" {
  count = 1
  input = "one"
}
