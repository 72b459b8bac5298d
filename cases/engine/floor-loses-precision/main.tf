output "serial" {
  value = tostring(floor(9007199254740993))
}
