resource "random_string" "code" {
  length  = 8
  lower   = false
  upper   = false
  numeric = false
  special = false
}
