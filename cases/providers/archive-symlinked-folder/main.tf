resource "terraform_data" "files" {
  provisioner "local-exec" {
    command = "mkdir -p app shared && echo hello > shared/note.txt && ln -s ../shared app/shared"
  }
}

data "archive_file" "bundle" {
  type        = "zip"
  source_dir  = "app"
  output_path = "bundle.zip"
  depends_on  = [terraform_data.files]
}
