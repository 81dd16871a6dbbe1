# A template: jsonencode keeps a value one YAML string, and the doubled $ leaves the secret's name to the server.
name: shop_support
model: ${jsonencode(model)}
maxTurns: 10
instructions: |
  You answer questions for the customers of a web shop.
  Look an order up before you say anything about it.
tools:
  - name: find_order
    description: Find an order by its id.
    toolType: http
    inputSchema:
      type: object
      properties:
        id: { type: string }
      required: [id]
    config:
      url: ${jsonencode("${shop_url}/orders")}
      pathTemplate: /{id}
      headers:
        Authorization: Bearer $${SHOP_TOKEN}
