resource "time_offset" "expiry" {
  base_rfc3339 = "2020-01-01T00:00:00Z"
  offset_days  = 1
  offset_hours = 2
}

output "expiry" {
  value = time_offset.expiry.rfc3339
}
