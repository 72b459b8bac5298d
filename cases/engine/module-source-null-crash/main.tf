module "child" {
  source = null
}
