variable "settings" {
  type    = map(string)
  default = { colour = "teal" }
}

output "text" {
  value = templatefile("${path.module}/note.tftpl", var.settings)
}
