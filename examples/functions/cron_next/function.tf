terraform {
  required_providers {
    agentplane = { source = "terraform.local/local/agentplane" }
  }
}

# ["2030-03-29T09:00:00+01:00", "2030-04-01T09:00:00+02:00"]
output "next_digests" {
  value = provider::agentplane::cron_next("0 9 * * MON-FRI", "Europe/Berlin", "2030-03-29T00:00:00Z", 2)
}
