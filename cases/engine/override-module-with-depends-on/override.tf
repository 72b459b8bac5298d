module "child" {
  name = "overridden"
}
