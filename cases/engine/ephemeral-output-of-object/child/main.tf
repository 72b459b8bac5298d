variable "ticket" {
  default   = "placeholder"
  ephemeral = true
}

output "login" {
  value     = { user = "ana", ticket = var.ticket }
  ephemeral = true
}
