# Fails the plan if the agent has failed in the last day.
data "agentplane_executions" "failed" {
  agents = ["support"]
  status = "failed"
  window = "24h"
  limit  = 5

  lifecycle {
    postcondition {
      condition     = self.total == 0
      error_message = "${self.total} runs failed. The latest: ${join(", ", self.executions[*].id)}."
    }
  }
}
