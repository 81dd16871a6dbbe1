# Terraform evaluates for_each again for every instance, so the decoding stays out of it.
locals {
  decoded = { for name, text in local.agents : name => yamldecode(text) }
}

resource "agentplane_deployment" "agent" {
  for_each     = local.agents
  name         = each.key
  model        = local.decoded[each.key].model
  instructions = local.decoded[each.key].instructions

  dynamic "tool" {
    for_each = local.decoded[each.key].tools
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
