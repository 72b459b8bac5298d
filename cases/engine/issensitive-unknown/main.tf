resource "terraform_data" "later" {
  input = "plain"
}

output "secret" {
  value = issensitive(terraform_data.later.output)
}
