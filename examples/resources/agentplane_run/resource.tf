resource "agentplane_deployment" "support" {
  name         = "support"
  model        = "openai/gpt-4o"
  instructions = "Answer customers' questions."
}

# Proves that each new definition answers. A failed run fails the apply.
resource "agentplane_run" "smoke" {
  agent    = agentplane_deployment.support.name
  prompt   = "Say hello."
  triggers = { deployed = agentplane_deployment.support.fingerprint }

  timeouts {
    create = "2m"
  }
}

output "answer" {
  value = agentplane_run.smoke.output_text
}
