output "names" {
  value = map(1, "one")
}
