resource "agentplane_deployment_manifest" "research" {
  definition = file("${path.module}/research.yaml")
}

# An agent from another framework, as its SDK serialises it.
resource "agentplane_deployment_manifest" "triage" {
  framework = "openai"
  definition = jsonencode({
    name         = "triage"
    model        = "openai/gpt-4o-mini"
    instructions = "Sort each request into billing, shipping or other."
  })
}
