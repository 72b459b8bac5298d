output "token" {
  value     = "placeholder"
  sensitive = true
}
