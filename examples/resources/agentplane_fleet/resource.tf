variable "tenants" {
  type    = set(string)
  default = ["acme", "globex"]
}

resource "agentplane_fleet" "prod" {
  # The keys are only labels. Each agent's name is in its file.
  agents = {
    for file in fileset("${path.module}/agents", "*.yaml") : file => file("${path.module}/agents/${file}")
  }

  # The keys are the schedules' names on the server.
  schedules = {
    for tenant in var.tenants : "digest_${tenant}" => {
      agent          = "digest"
      cron           = "0 6 * * MON-FRI"
      timezone       = "Europe/Berlin"
      prompt         = "Write the digest for ${tenant}."
      correlation_id = tenant
    }
  }
}

output "required_workers" {
  value = toset(flatten(values(agentplane_fleet.prod.deployments)[*].required_workers))
}
