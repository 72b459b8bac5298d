locals {
  note = "The door is $${colour}."
}

output "text" {
  value     = templatestring(local.note, sensitive({ colour = "teal" }))
  sensitive = true
}
