resource "agentplane_deployment" "agent" {
  for_each     = { for name, text in local.agents : name => yamldecode(text) }
  name         = each.key
  model        = each.value.model
  instructions = each.value.instructions

  dynamic "tool" {
    for_each = each.value.tools
    content {
      name         = tool.value.name
      description  = tool.value.description
      input_schema = jsonencode(tool.value.inputSchema)

      dynamic "http" {
        for_each = tool.value.toolType == "http" ? [tool.value.config] : []
        content {
          url     = http.value.url
          method  = http.value.method
          headers = http.value.headers
        }
      }
    }
  }
}

resource "agentplane_schedule" "schedule" {
  for_each       = local.schedules
  name           = each.key
  agent          = each.value.agent
  cron           = each.value.cron
  timezone       = each.value.timezone
  prompt         = each.value.prompt
  correlation_id = each.value.correlation_id
  depends_on     = [agentplane_deployment.agent]
}
