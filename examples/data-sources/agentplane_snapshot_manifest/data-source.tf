provider "agentplane" {
  chidori {
    server_url = "http://localhost:8080"
  }
}

variable "session_id" {
  type = string
}

data "agentplane_snapshot_manifest" "run" {
  execution_id = var.session_id
}

output "source_hashes" {
  value = {
    for file in concat([data.agentplane_snapshot_manifest.run.entry], data.agentplane_snapshot_manifest.run.modules) :
    file.path => file.hash
  }
}

output "waits_at" {
  value = try(data.agentplane_snapshot_manifest.run.pending.function, "nothing")
}
