resource "agentplane_schedule" "digest" {
  name   = "support_digest"
  agent  = "support"
  cron   = "0 9 * * MON-FRI"
  prompt = "Summarise yesterday's tickets."
}

# The support agent has this one schedule, and the billing agent has none.
resource "agentplane_schedules_exclusive" "all" {
  agents         = ["support", "billing"]
  schedule_names = [agentplane_schedule.digest.name]
}
