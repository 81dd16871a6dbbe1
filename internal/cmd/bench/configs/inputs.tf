# Every contender reads the same files.
locals {
  agents    = { for f in fileset("agents", "*.yaml") : trimsuffix(f, ".yaml") => file("agents/${f}") }
  schedules = jsondecode(file("schedules.json"))
}
