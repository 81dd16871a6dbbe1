# terraform query -generate-config-out=schedules.tf
list "agentplane_schedule" "support" {
  provider = agentplane
  limit    = 1000

  config {
    agent       = "support"
    name_prefix = "support_"
  }
}
