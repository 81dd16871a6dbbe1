# Makes `terraform plan` fail once this calendar month (UTC) has cost the budget.
# Keep it in a root module of its own: beside the agents it would also block a rollback.

terraform {
  required_providers {
    agentplane = {
      source = "terraform.local/local/agentplane"
    }
  }
}

variable "budget" {
  description = "The month's budget, in the currency of the prices."
  type        = number
  default     = 500
}

variable "agents" {
  description = "The agents to count. The default is all of them."
  type        = list(string)
  default     = null
}

variable "prices" {
  description = "Price per million tokens of every model in use."
  type        = map(map(number))
  default = {
    "openai/gpt-4o"      = { input = 2.5, output = 10 }
    "openai/gpt-4o-mini" = { input = 0.15, output = 0.6 }
  }
}

data "agentplane_token_usage" "month" {
  agents = var.agents
  since  = "${formatdate("YYYY-MM", plantimestamp())}-01T00:00:00Z"
  prices = var.prices

  lifecycle {
    # A check block would only warn.
    postcondition {
      condition = self.cost < var.budget
      error_message = format(
        "This month has cost %.2f, and the budget is %.2f. By agent: %s.",
        self.cost,
        var.budget,
        join(", ", [for name, usage in self.by_agent : format("%s %.2f", name, usage.cost)]),
      )
    }
  }
}

output "cost" {
  value = data.agentplane_token_usage.month.cost
}
