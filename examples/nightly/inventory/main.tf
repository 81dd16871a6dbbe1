# Lists what a drift check cannot see: agents that no configuration manages, and schedules that do not work.
# Its outputs change by themselves, so it is a root module of its own, which is planned and never applied.

terraform {
  required_providers {
    agentplane = {
      source = "terraform.local/local/agentplane"
    }
  }
}

variable "managed_agents" {
  description = "The names of the agents that Terraform manages."
  type        = set(string)
}

data "agentplane_deployments" "all" {}

data "agentplane_schedules" "all" {}

locals {
  schedule_faults = {
    for s in data.agentplane_schedules.all.schedules : s.name => compact([
      s.agent_exists ? "" : "its agent is gone",
      s.cron_valid ? "" : "its cron is invalid",
      s.has_prompt ? "" : "it has no prompt",
      try(s.last_firing.status, null) == "failed" ? "its last run failed" : "",
    ]) if !s.paused
  }
}

output "unmanaged_agents" {
  value = setsubtract(data.agentplane_deployments.all.names, var.managed_agents)
}

output "dead_schedules" {
  value = [for name, faults in local.schedule_faults : "${name}: ${join(", ", faults)}" if length(faults) > 0]
}
