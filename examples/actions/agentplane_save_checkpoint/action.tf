provider "agentplane" {
  chidori {
    server_url = "http://localhost:8080"
  }
}

variable "session_id" {
  type = string
}

# terraform apply -invoke=action.agentplane_save_checkpoint.refund -var session_id=...
action "agentplane_save_checkpoint" "refund" {
  config {
    execution_id = var.session_id
    path         = "${path.module}/checkpoints/refund.json"
  }
}
