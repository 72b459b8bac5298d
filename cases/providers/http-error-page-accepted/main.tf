data "http" "allowed" {
  url = "https://files.example.test/allowed-addresses"
}

output "addresses" {
  value = data.http.allowed.body
}
