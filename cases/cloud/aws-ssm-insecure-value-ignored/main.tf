resource "aws_ssm_parameter" "colour" {
  name           = "/app/colour"
  type           = "String"
  insecure_value = "new"
}

data "aws_ssm_parameter" "colour" {
  name       = aws_ssm_parameter.colour.name
  depends_on = [aws_ssm_parameter.colour]
}

output "stored" {
  value = data.aws_ssm_parameter.colour.insecure_value
}
