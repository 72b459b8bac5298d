data "http" "health" {
  url = "https://ana:placeholder@api.example.test/health"
}
