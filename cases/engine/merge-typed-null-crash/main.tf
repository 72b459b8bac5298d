output "labels" {
  value = merge(false ? { team = "storage" } : null)
}
