resource "random_pet" "kept" {}

resource "random_integer" "gone" {
  min = 1
  max = 9
}

import {
  to = random_integer.gone
  id = "gone"
}
