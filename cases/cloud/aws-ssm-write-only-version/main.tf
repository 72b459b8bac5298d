variable "generation" {
  type = number
}

resource "aws_ssm_parameter" "ticket" {
  name             = "/app/ticket"
  type             = "SecureString"
  value_wo         = "placeholder-${var.generation}"
  value_wo_version = var.generation
}

output "version" {
  value = aws_ssm_parameter.ticket.version
}
