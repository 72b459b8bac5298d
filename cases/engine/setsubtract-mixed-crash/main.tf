output "rest" {
  value = setsubtract([["north"], "south", null], ["north"])
}
