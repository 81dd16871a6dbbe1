resource "agentplane_fleet" "all" {
  agents    = local.agents
  schedules = local.schedules
}
