output "text" {
  value = format("limit=%v", null)
}
