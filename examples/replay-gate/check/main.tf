# Replays the checkpoint against the agent as it is now. It calls no model.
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

variable "accepted_source_hashes" {
  description = "Hashes of reviewed edits, as the failed check prints them."
  type        = set(string)
  default     = []
}

locals {
  root = "${path.module}/.."
  # The agent's code and prompts, without the runs that the server keeps beside them.
  files = [for file in fileset(local.root, "{agent,checkpoints}/**") : file if !strcontains(file, "/.chidori/")]
}

resource "agentplane_replay_check" "outage" {
  checkpoint_file        = "${local.root}/checkpoints/outage.json"
  accepted_source_hashes = var.accepted_source_hashes
  triggers               = { for file in local.files : file => filesha256("${local.root}/${file}") }
}
