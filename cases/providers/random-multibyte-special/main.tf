resource "random_string" "code" {
  length           = 1
  lower            = false
  upper            = false
  numeric          = false
  override_special = "é"
}

output "intact" {
  value = random_string.code.result == "é"
}
