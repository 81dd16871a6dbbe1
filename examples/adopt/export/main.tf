# Reads a server's agents and schedules as files. export.sh plans this module and saves its outputs.

terraform {
  required_providers {
    agentplane = {
      source = "terraform.local/local/agentplane"
    }
  }
}

variable "name_prefix" {
  description = "Export only the agents whose name starts with this, and their schedules."
  type        = string
  default     = ""
}

data "agentplane_deployments" "all" {
  name_prefix = var.name_prefix
}

data "agentplane_deployment" "each" {
  for_each = toset(data.agentplane_deployments.all.names)
  name     = each.key
}

data "agentplane_schedules" "all" {
  include_arguments = true
}

locals {
  schedules = [for s in data.agentplane_schedules.all.schedules : s if startswith(s.agent, var.name_prefix)]
  working = {
    for s in local.schedules : s.name => s.arguments
    if contains(data.agentplane_deployments.all.names, s.agent) && s.cron_valid && s.has_prompt
  }
}

output "files" {
  value = merge(
    { for name, agent in data.agentplane_deployment.each : "agents/${urlencode(name)}.yaml" => agent.definition_yaml },
    { "schedules.yaml" = yamlencode(local.working) },
  )
}

output "notes" {
  value = concat(
    [for s in local.schedules : "Left out the schedule ${s.name}: it has no agent, no valid cron or no prompt." if !contains(keys(local.working), s.name)],
    [for a in data.agentplane_deployment.each : "The agent ${a.name} has $${...} in its text: escape it, or set allow_server_expansion." if a.needs_server_expansion],
    [for a in data.agentplane_deployment.each : "The agent ${a.name} has a masked credential in a header: fill it in before you change that agent." if strcontains(a.definition, "(sensitive value)")],
  )
}
