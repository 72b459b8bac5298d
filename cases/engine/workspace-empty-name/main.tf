output "where" {
  value = "${terraform.workspace}"
}
