import {
  to       = agentplane_schedule.digest
  identity = { name = "support_digest" }
}
