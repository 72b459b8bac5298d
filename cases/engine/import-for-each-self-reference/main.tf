import {
  for_each = terraform_data.adopted
  to       = terraform_data.adopted[each.key]
  id       = each.key
}

resource "terraform_data" "adopted" {
  for_each = toset(["one"])
}
