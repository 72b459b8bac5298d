variable "disk" {
  type = object({ size = optional(number, 10) })
}

output "size" {
  value = var.disk.size
}
