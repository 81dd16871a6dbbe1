# Weekdays at nine, Berlin time. Operators may pause it; no apply undoes that.
resource "agentplane_schedule" "digest" {
  name     = "support_digest"
  agent    = "support"
  cron     = "0 9 * * MON-FRI"
  timezone = "Europe/Berlin"
  prompt   = "Summarise yesterday's tickets."
}

# Twice a day in two zones, for one quarter, and never left paused.
resource "agentplane_schedule" "handover" {
  name           = "support_handover"
  agent          = "support"
  description    = "Hands open tickets to the next shift."
  prompt         = "List the open tickets for the next shift."
  input          = jsonencode({ context = { queue = "priority" } })
  correlation_id = "handover"

  cron     = "0 17 * * *"
  timezone = "Europe/Berlin"
  also_at {
    cron     = "0 17 * * *"
    timezone = "America/Los_Angeles"
  }

  start_at = "2030-01-01T00:00:00+01:00"
  end_at   = "2030-03-31T23:59:59+02:00"
  paused   = false
}
