resource "time_static" "launch" {
  rfc3339 = "2020-02-03T04:05:06Z"
}

output "year" {
  value = time_static.launch.year
}
