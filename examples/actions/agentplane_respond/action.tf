variable "execution_id" {
  type = string
}

# terraform apply -invoke=action.agentplane_respond.approve -var execution_id=...
action "agentplane_respond" "approve" {
  config {
    execution_id = var.execution_id
    approve      = true
  }
}

action "agentplane_respond" "reject" {
  config {
    execution_id = var.execution_id
    approve      = false
    reason       = "Refunds are frozen until Monday."
  }
}

action "agentplane_respond" "answer" {
  config {
    execution_id = var.execution_id
    message      = "Use the address on the invoice."
  }
}
