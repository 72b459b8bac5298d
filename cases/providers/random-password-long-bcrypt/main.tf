resource "random_password" "long" {
  length = 80
}
