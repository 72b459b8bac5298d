output "port" {
  value = jsondecode("{\"port\": 80, \"port\": \"http\"}").port
}
