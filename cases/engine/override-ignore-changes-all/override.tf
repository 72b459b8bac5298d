resource "null_resource" "host" {
  lifecycle {
    ignore_changes = all
  }
}
