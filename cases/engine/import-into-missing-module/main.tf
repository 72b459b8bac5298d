import {
  to = module.absent.terraform_data.adopted
  id = "one"
}
