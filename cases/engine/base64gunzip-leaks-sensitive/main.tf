output "text" {
  value     = base64gunzip(sensitive("placeholder!"))
  sensitive = true
}
