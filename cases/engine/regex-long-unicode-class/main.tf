output "word" {
  value = regex("\\p{Letter}+", "42 apples")
}
