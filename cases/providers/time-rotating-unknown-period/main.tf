resource "time_rotating" "key" {
  # timestamp() is unknown in every plan.
  rotation_days = timestamp() == "" ? 1 : 30
}
