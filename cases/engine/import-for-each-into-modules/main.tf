import {
  for_each = toset(["one"])
  to       = module.child[each.key].terraform_data.item
  id       = each.key
}

module "child" {
  source   = "./child"
  for_each = toset(["one"])
}
