variable "disk" {
  type    = object({ size = number })
  default = { size = 1 }
}

output "size" {
  value = var.disk["sise"]
}
