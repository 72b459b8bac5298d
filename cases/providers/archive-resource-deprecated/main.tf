resource "archive_file" "bundle" {
  type                    = "zip"
  source_content          = "hello"
  source_content_filename = "hello.txt"
  output_path             = "${path.module}/bundle.zip"
}
