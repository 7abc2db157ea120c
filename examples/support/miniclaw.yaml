# yaml-language-server: $schema=../../miniclaw.schema.json
name: support
timezone: UTC
store: ${SUPPORT_STORE}

rules:
  - {tools: [refund], if: args.amount > 50, then: ask, approvers: [mei, lin]}
  - {tools: [refund], limit: 500/day, sum: args.amount, then: ask, approvers: [mei, lin]}
  - {tools: [refund], if: args.amount > 1000, then: deny, reason: Finance handles those.}
notify: {tool: tell_leads, args: {text: "{{params.text}}"}}

sources:
  shop: ${SHOP_URL}

tools:
  my_orders:
    description: The orders that you look after.
    category: support
    sql: {source: shop, query: "SELECT id, customer, total FROM orders WHERE agent = {{caller.name}} ORDER BY id"}

  refund:
    description: Refund some or all of one of your orders.
    category: support
    effect: irreversible
    params:
      order_id: {type: integer, minimum: 1}
      amount: {type: number, exclusiveMinimum: 0}
      comment: {type: string, default: ""}
    sql:
      source: shop
      query: >
        INSERT INTO refunds (order_id, amount, agent, comment)
        SELECT id, {{amount}}, agent, {{comment}} FROM orders WHERE id = {{order_id}} AND agent = {{caller.name}}
    not_found: "Order {{order_id}} is not one of yours."

  tell_leads:
    description: Post a message in the leads' chat.
    params: {text: {type: string}}
    http: {method: POST, url: "${LEADS_WEBHOOK}", body: {text: "{{text}}"}}
