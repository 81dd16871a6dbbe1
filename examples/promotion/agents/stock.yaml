name: shop_stock
model: ${jsonencode(model)}
maxTurns: 5
instructions: |
  You watch the stock of a web shop.
  Name each product that is running out, with the days left.
tools:
  - name: list_stock
    description: List every product with its stock and its daily sales.
    toolType: http
    inputSchema: { type: object, properties: {} }
    config:
      url: ${jsonencode("${shop_url}/stock")}
      headers:
        Authorization: Bearer $${SHOP_TOKEN}
