variable "ticket" {
  default   = "placeholder"
  ephemeral = true
}

output "ticket" {
  value     = var.ticket
  ephemeral = true
}
