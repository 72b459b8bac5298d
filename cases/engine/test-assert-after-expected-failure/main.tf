variable "size" {
  validation {
    condition     = var.size < 10
    error_message = "Too large."
  }
}

locals {
  doubled = var.size * 2
}
