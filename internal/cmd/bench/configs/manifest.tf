resource "agentplane_deployment_manifest" "agent" {
  for_each   = local.agents
  definition = each.value
}

resource "agentplane_schedule" "schedule" {
  for_each       = local.schedules
  name           = each.key
  agent          = each.value.agent
  cron           = each.value.cron
  timezone       = each.value.timezone
  prompt         = each.value.prompt
  correlation_id = each.value.correlation_id
  depends_on     = [agentplane_deployment_manifest.agent]
}
