name: digest
model: openai/gpt-4o-mini
instructions: Summarise the tenant's open tickets in five lines.
maxTurns: 10
tools:
  - name: list_tickets
    description: List a tenant's open tickets.
    inputSchema:
      type: object
      properties:
        tenant: { type: string }
      required: [tenant]
