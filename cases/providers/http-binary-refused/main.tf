data "http" "release" {
  url = "https://files.example.test/VERSION"
}

output "version" {
  value = data.http.release.body
}
