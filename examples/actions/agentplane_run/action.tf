# terraform apply -invoke=action.agentplane_run.digest
action "agentplane_run" "digest" {
  config {
    agent  = "support"
    prompt = "Summarise yesterday's tickets."

    timeouts {
      invoke = "5m"
    }
  }
}
