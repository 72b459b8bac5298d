output "total" {
  value = sum(["1", "2"])
}
