data "archive_file" "filtered" {
  type        = "zip"
  source_dir  = "${path.module}/files"
  excludes    = ["*.bak"]
  output_path = "${path.module}/filtered.zip"
}

data "archive_file" "whole" {
  type        = "zip"
  source_dir  = "${path.module}/files"
  output_path = "${path.module}/whole.zip"
}

output "excluded" {
  value = data.archive_file.filtered.output_size < data.archive_file.whole.output_size
}
