# An agent that another team deploys.
data "agentplane_deployment" "search" {
  name = "search"
}

output "search_model" {
  value = data.agentplane_deployment.search.model
}
