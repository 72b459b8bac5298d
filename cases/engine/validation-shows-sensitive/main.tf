variable "ticket" {
  default   = "placeholder"
  sensitive = true

  validation {
    condition     = length(var.ticket) > 20
    error_message = "The ticket ${var.ticket} is too short."
  }
}
