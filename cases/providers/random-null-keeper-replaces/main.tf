resource "random_id" "suffix" {
  byte_length = 4

  keepers = {
    image = "one"
    zone  = null
  }
}
