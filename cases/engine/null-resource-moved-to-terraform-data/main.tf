terraform {
  required_providers {
    # The state still refers to it.
    null = {
      source = "hashicorp/null"
    }
  }
}

moved {
  from = null_resource.hook
  to   = terraform_data.hook
}

resource "terraform_data" "hook" {}
