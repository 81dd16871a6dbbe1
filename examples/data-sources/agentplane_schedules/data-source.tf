data "agentplane_schedules" "all" {}

# Schedules that cannot do their job.
output "dead_schedules" {
  value = [
    for s in data.agentplane_schedules.all.schedules : s.name
    if !s.agent_exists || !s.cron_valid || !s.has_prompt
  ]
}

output "last_run_failed" {
  value = [
    for s in data.agentplane_schedules.all.schedules : s.name
    if try(s.last_firing.status, null) == "failed"
  ]
}
