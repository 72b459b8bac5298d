output "operator" {
  value = yamldecode("operator: +").operator
}
