variable "members" {
  type    = map(list(string))
  default = { admins = ["ana"], guests = null }
}

output "groups" {
  value = transpose(var.members)
}
