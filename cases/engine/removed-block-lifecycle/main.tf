removed {
  from = terraform_data.retired

  lifecycle {
    destroy = false
  }
}
