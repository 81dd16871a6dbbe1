# The agent of rich.tf, as a file.
name: NAME
description: Has everything.
model: openai/big
instructions: |
  First line.
  Second line.
baseUrl: http://127.0.0.1:1/v1
maxTurns: 7
timeoutSeconds: 90
maxTokens: 900
temperature: 0.3
reasoningEffort: low
enablePlanning: true
synthesize: false
requiredTools: [lookup]
credentials: [SHOP_TOKEN]
maskedFields: [card]
stopWhen: {taskName: rich_stop}
metadata: {team: platform}
thinkingConfig: {enabled: true, budgetTokens: 2000}
outputType: {schema: {type: object}, className: Answer}
memory:
  messages: [{role: user, message: I am a regular.}]
callbacks: [{position: before_model, taskName: rich_audit}]
prefillTools: [{toolName: lookup, arguments: {id: "1"}}]
codeExecution: {enabled: true, allowedLanguages: [python], timeout: 20}
cliConfig: {enabled: true, allowedCommands: [git], allowShell: true}
tools:
  - name: lookup
    description: Find an order.
    inputSchema: {type: object, properties: {id: {type: string}}, required: [id]}
    outputSchema: {type: object}
    stateful: true
    config: {credentials: [DB_PASSWORD]}
    guardrails: [{name: ids, guardrailType: custom, taskName: rich_check, onFail: raise}]
  - name: refund
    toolType: http
    approvalRequired: true
    inputSchema: {type: object, properties: {}}
    config:
      url: http://127.0.0.1:1/refunds
      method: POST
      headers: {Authorization: "Bearer ${SHOP_TOKEN}", X-Api-Key: north}
      accept: text/plain
      pathTemplate: /{id}
      queryParams: [dry]
  - name: expert
    toolType: agent_tool
    inputSchema:
      type: object
      properties: {request: {type: string, description: The request to send to the agent.}}
      required: [request]
    config:
      agentConfig: {name: NAME_expert, model: openai/small, instructions: Know things.}
      retryCount: 1
guardrails:
  - {name: cards, guardrailType: regex, onFail: raise, patterns: ['\d{16}'], message: No card numbers.}
  - {name: tone, guardrailType: llm, maxRetries: 2, model: openai/small, policy: Be polite.}
agents:
  - {name: billing, description: Knows invoices., model: openai/small, maxTurns: 25, introduction: I do billing.}
  - {name: elsewhere, external: true, maxTurns: 25}
