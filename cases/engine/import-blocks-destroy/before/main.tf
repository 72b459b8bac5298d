resource "random_pet" "kept" {}
