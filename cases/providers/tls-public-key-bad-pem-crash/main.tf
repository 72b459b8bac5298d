data "tls_public_key" "k" {
  private_key_pem = "not a key"
}
