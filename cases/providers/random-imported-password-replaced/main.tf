resource "random_password" "db" {
  length = 12
}
