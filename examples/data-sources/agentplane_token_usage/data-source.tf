data "agentplane_token_usage" "recent" {
  agents = ["support"]
  window = "30d"

  # Per million tokens.
  prices = {
    "openai/gpt-4o"      = { input = 2.5, output = 10 }
    "openai/gpt-4o-mini" = { input = 0.15, output = 0.6 }
  }
}

output "cost_by_tenant" {
  value = { for tenant, usage in data.agentplane_token_usage.recent.by_correlation_id : tenant => usage.cost }
}
