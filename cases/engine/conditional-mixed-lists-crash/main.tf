output "rules" {
  value = true ? [{ ports = [{}] }, { ports = ["http"] }] : [null]
}
