# Adopts what export.sh wrote. Whatever is equal on the server is taken over without a write.

terraform {
  required_providers {
    agentplane = {
      source = "terraform.local/local/agentplane"
    }
  }
}

variable "allow_server_expansion" {
  description = "Set this if export.sh names agents whose $${...} the server is meant to expand."
  type        = bool
  default     = false
}

locals {
  schedules_file = "${path.module}/schedules.yaml"
}

resource "agentplane_fleet" "all" {
  agents    = { for f in fileset("${path.module}/agents", "*.yaml") : f => file("${path.module}/agents/${f}") }
  schedules = fileexists(local.schedules_file) ? yamldecode(file(local.schedules_file)) : {}

  allow_server_expansion = var.allow_server_expansion

  # Remove this after the first apply, so that a name that is taken is refused again.
  adopt_existing = true
}
