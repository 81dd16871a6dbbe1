variable "managed_agents" {
  type = set(string)
}

data "agentplane_deployments" "all" {}

output "unmanaged_agents" {
  value = setsubtract(data.agentplane_deployments.all.names, var.managed_agents)
}
