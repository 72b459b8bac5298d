resource "terraform_data" "disk" {
  for_each = toset(["storage"])
}
