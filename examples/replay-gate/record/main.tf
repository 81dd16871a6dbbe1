# Runs the agent once, with a real model, and saves the session as a checkpoint.
terraform {
  required_providers {
    agentplane = {
      source = "terraform.local/local/agentplane"
    }
  }
}

provider "agentplane" {
  chidori {} # from CHIDORI_SERVER_URL and CHIDORI_API_KEY
}

resource "agentplane_run" "outage" {
  input = jsonencode({ ticket = "The shop has been down since noon." })

  lifecycle {
    action_trigger {
      events  = [after_create]
      actions = [action.agentplane_save_checkpoint.outage]
    }
  }
}

action "agentplane_save_checkpoint" "outage" {
  config {
    execution_id = agentplane_run.outage.id
    path         = "${path.module}/../checkpoints/outage.json"
  }
}
