resource "random_shuffle" "zones" {
  input        = ["north", "south"]
  result_count = 0
}

output "picked" {
  value = length(random_shuffle.zones.result)
}
