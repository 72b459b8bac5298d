terraform {
  required_providers {
    # The equals sign is missing.
    random {
      source = "hashicorp/random"
    }
  }
}
