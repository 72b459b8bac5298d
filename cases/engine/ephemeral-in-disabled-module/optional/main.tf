ephemeral "random_password" "once" {
  length = 10
}

resource "terraform_data" "user" {
  provisioner "local-exec" {
    command     = "true"
    environment = { PASSWORD = ephemeral.random_password.once.result }
  }
}
