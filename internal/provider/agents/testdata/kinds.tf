# The tool types and strategies that rich.tf lacks.
resource "agentplane_deployment" "tools" {
  name                = "NAME_tools"
  model               = "openai/m"
  instructions_worker = "kinds_prompt"

  tool {
    name = "mcp"
    mcp { server_url = "http://127.0.0.1:1/mcp" }
  }
  tool {
    name = "api"
    api { url = "http://127.0.0.1:1/openapi.json" }
  }
  tool {
    name = "named"
    agent_tool { workflow_name = "NAME_swarm" }
  }
  tool {
    name = "human"
    human {}
  }
  tool {
    name = "shell"
    cli { allowed_commands = ["ls"] }
  }
  tool {
    name = "image"
    generate_image {
      llm_provider = "openai"
      model        = "paint"
      size         = "64x64"
    }
  }
  tool {
    name = "audio"
    generate_audio {
      llm_provider = "openai"
      model        = "speak"
      speed        = 1.1
      format       = "wav"
    }
  }
  tool {
    name = "video"
    generate_video {
      llm_provider = "openai"
      model        = "film"
      aspect_ratio = "1:1"
    }
  }
  tool {
    name = "pdf"
    generate_pdf {
      page_size = "A4"
      font_size = 9
    }
  }
  tool {
    name = "index"
    rag_index {
      vector_db                = "pg"
      index                    = "docs"
      embedding_model_provider = "openai"
      embedding_model          = "embed"
      chunk_size               = 100
    }
  }
  tool {
    name = "search"
    rag_search {
      vector_db                = "pg"
      index                    = "docs"
      embedding_model_provider = "openai"
      embedding_model          = "embed"
      max_results              = 2
    }
  }
  tool {
    name = "inbox"
    pull_workflow_messages { batch_size = 2 }
  }
  guardrail {
    name = "kinds_outside"
    external {}
  }
  termination {
    type = "or"
    condition {
      type = "text_mention"
      text = "DONE"
    }
    condition {
      type             = "token_usage"
      max_total_tokens = 1000
    }
  }
}

resource "agentplane_deployment" "team" {
  for_each = toset(["handoff", "sequential", "parallel", "router", "round_robin", "random", "swarm", "manual"])

  name                = "NAME_${each.key}"
  model               = "openai/m"
  strategy            = each.key
  allowed_transitions = each.key == "random" ? { a = ["b"], b = [] } : null

  sub_agent {
    name  = "a"
    model = "openai/m"
    dynamic "gate" {
      for_each = each.key == "sequential" ? [1] : []
      content {
        text = "STOP"
      }
    }
  }
  sub_agent {
    name  = "b"
    model = "openai/m"
    tool { name = "kinds_b" }
  }
  dynamic "router" {
    for_each = each.key == "router" ? [1] : []
    content {
      name  = "chooser"
      model = "openai/small"
    }
  }
  dynamic "handoff" {
    for_each = each.key == "swarm" ? [1] : []
    content {
      type      = "on_condition"
      target    = "b"
      task_name = "kinds_condition"
    }
  }
}

resource "agentplane_deployment" "worker_routed" {
  name          = "NAME_worker_routed"
  model         = "openai/m"
  strategy      = "router"
  router_worker = "kinds_router"
  sub_agent {
    name  = "a"
    model = "openai/m"
  }
}

resource "agentplane_deployment" "planned" {
  name               = "NAME_plan_execute"
  model              = "openai/m"
  strategy           = "plan_execute"
  fallback_max_turns = 4
  tool { name = "kinds_step" }
  sub_agent {
    role  = "planner"
    name  = "thinker"
    model = "openai/m"
  }
  sub_agent {
    role  = "fallback"
    name  = "doer"
    model = "openai/m"
    tool { name = "kinds_fallback" }
  }
  plan_source { tool = "kinds_step" }
  planner_context { text = "Plan briefly." }
  planner_context {
    url     = "http://127.0.0.1:1/rules"
    headers = { Authorization = "Bearer $${RULES}" }
  }
}
