output "name" {
  value = nonsensitive("plain")
}
