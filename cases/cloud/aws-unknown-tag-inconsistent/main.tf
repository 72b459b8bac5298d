provider "aws" {
  default_tags {
    tags = { team = "storage" }
  }
}

resource "aws_iam_user" "backup" {
  name = "backup"
  tags = { job = "nightly", made = timestamp() }
}
