output "serial" {
  value = 123456789012345678901
}
