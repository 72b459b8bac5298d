variable "colour" {}

output "colour" {
  value = var.colour
}
