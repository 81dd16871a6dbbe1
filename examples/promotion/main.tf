# One folder of agent files, deployed to dev and then to prod with another model and other tool URLs.
# Each environment has its own server (CONDUCTOR_SERVER_URL) and its own state:
#
#   terraform workspace select -or-create dev
#   terraform apply -var-file=dev.tfvars

terraform {
  required_providers {
    agentplane = {
      source = "terraform.local/local/agentplane"
    }
  }
}

variable "model" {
  description = "The model of every agent, as provider/model."
  type        = string
}

variable "shop_url" {
  description = "The base URL of the shop's API, which the tools call."
  type        = string
}

variable "run_schedules" {
  description = "False keeps the schedules paused. True leaves pausing to the operators."
  type        = bool
}

resource "agentplane_fleet" "shop" {
  agents = {
    for f in fileset("${path.module}/agents", "*.yaml") :
    trimsuffix(f, ".yaml") => templatefile("${path.module}/agents/${f}", { model = var.model, shop_url = var.shop_url })
  }

  schedules = {
    shop_stock_report = {
      agent    = "shop_stock"
      cron     = "30 6 * * MON-FRI"
      timezone = "Europe/Berlin"
      prompt   = "Which products will run out this week?"
      paused   = var.run_schedules ? null : true
    }
  }
}

# Fails the apply if the agent does not answer. It runs again only when the agent changes.
resource "agentplane_run" "smoke" {
  agent    = agentplane_fleet.shop.deployments["support"].name
  prompt   = "Say hello."
  triggers = { deployed = agentplane_fleet.shop.deployments["support"].fingerprint }
}

output "agent_names" {
  value = [for agent in agentplane_fleet.shop.deployments : agent.name]
}
