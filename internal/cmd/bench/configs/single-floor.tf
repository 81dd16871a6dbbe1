resource "terraform_data" "all" {
  input = { agents = tomap(local.agents), schedules = tomap(local.schedules) }
}
