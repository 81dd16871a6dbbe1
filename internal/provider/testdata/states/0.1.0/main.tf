variable "session" {
  type = string
}

provider "agentplane" {
  alias = "chidori"
  chidori {}
}

resource "agentplane_deployment" "support" {
  name         = "state010_support"
  model        = "openai/gpt-4o"
  instructions = "Help customers."
  max_turns    = 10

  tool {
    name              = "refund"
    description       = "Refund an order."
    input_schema      = jsonencode({ type = "object", properties = { id = { type = "string" } } })
    approval_required = true
    http {
      url               = "http://127.0.0.1:1/refunds"
      method            = "POST"
      headers           = { Authorization = "Bearer $${SHOP_TOKEN}" }
      sensitive_headers = { X-Shop = "not-a-real-secret" }
    }
  }

  tool {
    name        = "lookup"
    description = "Look up an order."
  }

  guardrail {
    name = "no_card_numbers"
    regex {
      patterns = ["\\d{16}"]
    }
  }

  sub_agent {
    name         = "billing"
    model        = "openai/gpt-4o-mini"
    instructions = "Answer billing questions."
  }
}

resource "agentplane_deployment_manifest" "research" {
  definition = <<-EOT
    name: state010_research
    model: openai/gpt-4o
    tools:
      - name: read
        description: Read a text.
        toolType: agent_tool
        config:
          agentConfig: {name: state010_reader, model: openai/gpt-4o-mini}
  EOT
}

resource "agentplane_deployment_manifest" "triage" {
  framework  = "openai"
  definition = jsonencode({ name = "state010_triage", model = "openai/gpt-4o-mini", instructions = "Sort each request." })
}

resource "agentplane_schedule" "digest" {
  name           = "state010_digest"
  agent          = agentplane_deployment.support.name
  cron           = "0 9 * * MON-FRI"
  timezone       = "Europe/Berlin"
  prompt         = "Summarise the tickets."
  input          = jsonencode({ context = { team = "support" } })
  correlation_id = "support"
  end_at         = "2199-01-01T00:00:00Z"
  paused         = true

  also_at {
    cron = "0 17 * * FRI"
  }
}

resource "agentplane_schedules_exclusive" "support" {
  agents         = [agentplane_deployment.support.name]
  schedule_names = [agentplane_schedule.digest.name]
}

resource "agentplane_fleet" "tenants" {
  agents = {
    "report.yaml" = <<-EOT
      name: state010_report
      model: openai/gpt-4o
      tools:
        - name: draft
          description: Write a draft.
          toolType: agent_tool
          config:
            agentConfig: {name: state010_drafter, model: openai/gpt-4o-mini}
    EOT
  }
  schedules = {
    state010_north = { agent = "state010_report", cron = "0 6 29 2 *", prompt = "Report on the north." }
    state010_south = { agent = "state010_report", cron = "0 6 * * *", prompt = "Report on the south.", paused = true }
  }
}

resource "agentplane_run" "smoke" {
  agent    = agentplane_deployment_manifest.triage.name
  prompt   = "Say hello."
  triggers = { deployed = agentplane_deployment_manifest.triage.fingerprint }
}

resource "agentplane_replay_check" "gate" {
  provider     = agentplane.chidori
  execution_id = var.session
  triggers     = { release = "1" }
}
