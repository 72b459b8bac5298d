data "archive_file" "bundle" {
  type        = "zip"
  source_dir  = "${path.module}/files"
  excludes    = ["only.txt"]
  output_path = "${path.module}/bundle.zip"
}
