output "text" {
  value     = templatefile(sensitive("${path.module}/note.tftpl"), { colour = "teal" })
  sensitive = true
}
