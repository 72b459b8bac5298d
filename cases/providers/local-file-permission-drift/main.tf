resource "local_file" "note" {
  filename        = "note.txt"
  content         = "hello"
  file_permission = "0600"

  # Stands for someone who changes the file later.
  provisioner "local-exec" {
    command = "chmod 644 note.txt"
  }
}
