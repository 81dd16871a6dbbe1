variable "execution_id" {
  type = string
}

# terraform apply -invoke=action.agentplane_stop.after_this_turn -var execution_id=...
action "agentplane_stop" "after_this_turn" {
  config {
    execution_id = var.execution_id
  }
}

action "agentplane_stop" "now" {
  config {
    execution_id = var.execution_id
    cancel       = true
    reason       = "Over budget."
  }
}
