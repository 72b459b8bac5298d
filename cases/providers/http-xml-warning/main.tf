data "http" "metadata" {
  url = "https://login.example.test/metadata"
}
