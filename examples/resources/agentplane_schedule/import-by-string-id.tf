import {
  to = agentplane_schedule.digest
  id = "support_digest"
}
