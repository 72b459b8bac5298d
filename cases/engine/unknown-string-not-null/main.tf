resource "null_resource" "later" {}

output "present" {
  value = "id-${null_resource.later.id}" != null
}
