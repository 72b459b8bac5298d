resource "null-_resource" "typo" {}
