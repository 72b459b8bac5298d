variable "ticket" {
  default   = "placeholder"
  ephemeral = true
}
