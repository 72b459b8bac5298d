resource "null_resource" "once" {}
