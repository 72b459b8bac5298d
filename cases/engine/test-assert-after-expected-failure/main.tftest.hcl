run "refuses" {
  command         = plan
  expect_failures = [var.size]

  variables {
    size = 11
  }

  assert {
    condition     = local.doubled == 22
    error_message = "Not doubled."
  }
}
