# An agent, its schedule and a smoke test. To try it, run `make install` and `make server` in the repository,
# export the CONDUCTOR_SERVER_URL that the server prints, and run `terraform init` and `terraform apply` here.

terraform {
  required_providers {
    agentplane = {
      source = "terraform.local/local/agentplane"
    }
  }
}

variable "digest_cron" {
  description = "When the digest runs."
  type        = string
  default     = "0 9 * * MON-FRI"
}

variable "question" {
  description = "What the smoke test asks the agent."
  type        = string
  default     = "Say hello."
}

resource "agentplane_deployment" "support" {
  name         = "support"
  model        = "openai/gpt-4o-mini"
  max_turns    = 5
  instructions = <<-EOT
    You answer questions for the customers of a web shop.
    Refunds over 100 euros need a manager's approval.
    Keep each answer under three sentences.
  EOT
}

resource "agentplane_schedule" "digest" {
  name     = "support_digest"
  agent    = agentplane_deployment.support.name
  cron     = var.digest_cron
  timezone = "Europe/Berlin"
  prompt   = "Summarise yesterday's tickets."
}

# Runs once for each new question or definition. A failed run fails the apply.
resource "agentplane_run" "smoke" {
  agent    = agentplane_deployment.support.name
  prompt   = var.question
  triggers = { deployed = agentplane_deployment.support.fingerprint }
}

output "answer" {
  value = agentplane_run.smoke.output_text
}

output "tokens" {
  value = {
    prompt     = agentplane_run.smoke.usage.prompt_tokens
    completion = agentplane_run.smoke.usage.completion_tokens
    total      = agentplane_run.smoke.usage.total_tokens
  }
}
