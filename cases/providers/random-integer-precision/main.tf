resource "random_integer" "serial" {
  min = 5000000000000000001
  max = 5000000000000000003
}
