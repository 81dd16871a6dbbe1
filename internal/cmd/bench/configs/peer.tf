# Without ignore_all_server_changes the peer never plans empty. It still reads every object.
resource "restapi_object" "agent" {
  for_each                  = local.agents
  object_id                 = each.key
  path                      = "/agent"
  create_path               = "/agent/deploy"
  data                      = jsonencode({ agentConfig = yamldecode(each.value) })
  ignore_all_server_changes = true
}

resource "restapi_object" "schedule" {
  for_each  = local.schedules
  object_id = each.key
  path      = "/scheduler/schedules"
  data = jsonencode({
    name           = each.key
    cronExpression = each.value.cron
    zoneId         = each.value.timezone
    startWorkflowRequest = {
      name          = each.value.agent
      correlationId = each.value.correlation_id
      input         = { prompt = each.value.prompt, media = [], context = {}, session_id = "", cwd = "." }
    }
  })
  ignore_all_server_changes = true
  depends_on                = [restapi_object.agent]
}
