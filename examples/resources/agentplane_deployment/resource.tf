resource "agentplane_deployment" "support" {
  name         = "support"
  model        = "openai/gpt-4o"
  instructions = "Help customers with their orders. Pass billing questions on."
  max_turns    = 10

  tool {
    name              = "refund"
    description       = "Refund an order"
    input_schema      = jsonencode({ type = "object", properties = { id = { type = "string" } } })
    approval_required = true

    http {
      url    = "https://shop.example.com/refunds"
      method = "POST"
      # Names a secret that the server holds, so it is in neither plan nor state.
      headers = { Authorization = "Bearer $${SHOP_TOKEN}" }
    }
  }

  guardrail {
    name = "no_card_numbers"

    regex {
      patterns = ["\\d{16}"]
    }
  }

  sub_agent {
    name         = "billing"
    description  = "Answers questions about invoices."
    model        = "openai/gpt-4o-mini"
    instructions = "Answer billing questions."
  }
}
