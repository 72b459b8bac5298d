resource "aws_ssm_parameter" "colour" {
  name  = "/app/colour"
  type  = "String"
  value = "old"
}
