variable "execution_id" {
  type = string
}

data "agentplane_execution" "run" {
  id = var.execution_id
}

output "status" {
  value = data.agentplane_execution.run.status
}

output "tools_to_approve" {
  value = flatten([for wait in data.agentplane_execution.run.waiting_for : wait.names if wait.kind == "approval"])
}

output "answer" {
  value     = data.agentplane_execution.run.output_text
  sensitive = true
}
