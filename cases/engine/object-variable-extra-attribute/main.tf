module "child" {
  source = "./child"
  disk   = { sise = 20 }
}

output "size" {
  value = module.child.size
}
