variable "mode" {}

resource "local_file" "note" {
  filename        = "note.txt"
  content         = "hello"
  file_permission = var.mode

  lifecycle {
    create_before_destroy = true
  }
}
