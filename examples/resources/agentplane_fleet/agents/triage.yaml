name: triage
model: openai/gpt-4o-mini
instructions: Answer with the one team that should take the ticket.
