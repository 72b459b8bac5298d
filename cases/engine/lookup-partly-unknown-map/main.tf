output "name" {
  value = lookup({ name = "ana", made = timestamp() }, "name", "nobody")
}
