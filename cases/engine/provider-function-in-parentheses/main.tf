terraform {
  required_providers {
    time = { source = "hashicorp/time" }
  }
}

output "year" {
  value = (provider::time::rfc3339_parse("2020-02-03T04:05:06Z").year)
}
