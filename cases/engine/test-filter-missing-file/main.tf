output "name" {
  value = "ana"
}
