data "http" "search" {
  url          = "https://api.example.test/v1/search"
  method       = "POST"
  request_body = "colour=teal"
}

output "status" {
  value = data.http.search.status_code
}
