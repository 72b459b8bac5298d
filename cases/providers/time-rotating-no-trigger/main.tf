resource "time_rotating" "key" {
  rfc3339       = "2020-01-01T00:00:00Z"
  rotation_days = 30
}

resource "terraform_data" "secret" {
  lifecycle {
    replace_triggered_by = [time_rotating.key]
  }
}
