# Every argument that one agent can have. rich.yaml is the same agent, as a file.
resource "agentplane_deployment" "rich" {
  for_each = toset(var.typed)

  name             = each.key
  description      = "Has everything."
  model            = "openai/big"
  instructions     = "First line.\nSecond line.\n"
  base_url         = "http://127.0.0.1:1/v1"
  max_turns        = 7
  timeout_seconds  = 90
  max_tokens       = 900
  temperature      = 0.3
  reasoning_effort = "low"
  enable_planning  = true
  synthesize       = false
  required_tools   = ["lookup"]
  credentials      = ["SHOP_TOKEN"]
  masked_fields    = ["card"]
  stop_when        = "rich_stop"
  metadata         = jsonencode({ team = "platform" })

  thinking { budget_tokens = 2000 }
  output_type {
    schema     = jsonencode({ type = "object" })
    class_name = "Answer"
  }
  memory {
    message {
      role    = "user"
      content = "I am a regular."
    }
  }
  callback {
    position  = "before_model"
    task_name = "rich_audit"
  }
  prefill_tool {
    tool_name = "lookup"
    arguments = jsonencode({ id = "1" })
  }
  code_execution {
    allowed_languages = ["python"]
    timeout_seconds   = 20
  }
  cli_commands {
    allowed_commands = ["git"]
    allow_shell      = true
  }

  tool {
    name          = "lookup"
    description   = "Find an order."
    input_schema  = jsonencode({ type = "object", properties = { id = { type = "string" } }, required = ["id"] })
    output_schema = jsonencode({ type = "object" })
    stateful      = true
    credentials   = ["DB_PASSWORD"]
    guardrail {
      name = "ids"
      custom { task_name = "rich_check" }
    }
  }
  tool {
    name              = "refund"
    approval_required = true
    http {
      url               = "http://127.0.0.1:1/refunds"
      method            = "POST"
      headers           = { Authorization = "Bearer $${SHOP_TOKEN}" }
      sensitive_headers = { X-Api-Key = "north" }
      accept            = "text/plain"
      path_template     = "/{id}"
      query_params      = ["dry"]
    }
  }
  tool {
    name = "expert"
    agent_tool {
      definition  = yamlencode({ name = "${each.key}_expert", model = "openai/small", instructions = "Know things." })
      retry_count = 1
    }
  }

  guardrail {
    name = "cards"
    regex {
      patterns = ["\\d{16}"]
      message  = "No card numbers."
    }
  }
  guardrail {
    name        = "tone"
    on_fail     = "retry"
    max_retries = 2
    llm {
      model  = "openai/small"
      policy = "Be polite."
    }
  }

  sub_agent {
    name         = "billing"
    description  = "Knows invoices."
    model        = "openai/small"
    introduction = "I do billing."
  }
  sub_agent {
    name     = "elsewhere"
    external = true
  }
}
