output "host" {
  value = cidrhost("10.0.0.0/24", 18446744073709551616)
}
