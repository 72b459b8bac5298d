variable "colour" {
  default = "green"
}

output "colour" {
  value = var.colour
}
