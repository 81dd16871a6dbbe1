variable "execution_id" {
  type = string
}

# terraform apply -invoke=action.agentplane_signal.wrap_up -var execution_id=...
action "agentplane_signal" "wrap_up" {
  config {
    execution_id = var.execution_id
    message      = "Stop researching and write up what you have."

    # On Chidori, in place of message:
    # name    = "review"
    # payload = jsonencode({ decision = "approve" })
  }
}
