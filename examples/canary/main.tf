# Deploys each change to agent.yaml under another name, runs it, and deploys it for real only if it passed.

terraform {
  required_providers {
    agentplane = {
      source = "terraform.local/local/agentplane"
    }
  }
}

locals {
  definition = file("${path.module}/agent.yaml")
  agent      = yamldecode(local.definition)
}

resource "agentplane_deployment_manifest" "candidate" {
  definition = yamlencode(merge(local.agent, { name = "${local.agent.name}_candidate" }))
}

resource "agentplane_run" "canary" {
  agent    = agentplane_deployment_manifest.candidate.name
  prompt   = "How many days do I have to return an order?"
  triggers = { candidate = agentplane_deployment_manifest.candidate.fingerprint }

  lifecycle {
    postcondition {
      condition     = strcontains(self.output_text, "30")
      error_message = "The candidate does not know the return policy. It said: ${self.output_text}"
    }
  }
}

resource "agentplane_deployment_manifest" "live" {
  definition = local.definition
  depends_on = [agentplane_run.canary]
}
