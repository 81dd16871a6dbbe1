list "agentplane_deployment" "support" {
  provider = agentplane

  config {
    name_prefix = "support"
  }
}
