module "child" {
  source = "./child"
}

output "token" {
  value = module.child.token
}
