locals {
  year = tonumber(formatdate("YYYY", plantimestamp()))
}

# range() rejects an end that lies before its start.
output "any_years" {
  value = length(range(2000, local.year, 1)) > 0
}
