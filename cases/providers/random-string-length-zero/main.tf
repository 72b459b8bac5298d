resource "random_string" "suffix" {
  length = 0
}
