output "line" {
  value = "[1] is the first entry"
}
