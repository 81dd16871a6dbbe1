name: support
model: openai/gpt-4o
instructions: Answer customers' questions. An order can be returned for 30 days.
