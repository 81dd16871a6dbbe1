resource "terraform_data" "agent" {
  for_each = local.agents
  input    = each.value
}

resource "terraform_data" "schedule" {
  for_each   = local.schedules
  input      = each.value
  depends_on = [terraform_data.agent]
}
