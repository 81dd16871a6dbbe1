list "agentplane_deployment_manifest" "support" {
  provider = agentplane

  config {
    name_prefix = "support"
  }
}
