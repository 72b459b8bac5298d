output "old" {
  value      = "still here"
  deprecated = "Use another output."
}
