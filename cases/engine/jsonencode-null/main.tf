output "text" {
  value = jsonencode(null)
}
