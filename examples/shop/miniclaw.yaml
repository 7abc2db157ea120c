# yaml-language-server: $schema=../../miniclaw.schema.json
ask: [cancel_order]
rules:
  - {tools: [refund], if: args.amount > 50, then: ask, approvers: [mei]}

sources:
  shop: {url: "sqlite:orders.db", explore: true, hide: [orders.email]}

tools:
  get_order_status:
    description: Status of one order. The number is on the receipt, such as 1042.
    params:
      order_id: {type: integer, minimum: 1, description: Order number}
    sql: {source: shop, query: "SELECT id, status, total, placed FROM orders WHERE id = {{order_id}}"}
    not_found: "Order {{order_id}} was not found."

  list_orders:
    description: The orders that have one of the statuses, newest first.
    params:
      statuses: {type: array, items: {type: string, enum: [paid, shipped, delivered, cancelled]}}
    sql:
      source: shop
      query: SELECT id, customer, status FROM orders WHERE status IN ({{statuses}}) ORDER BY id DESC

  cancel_order:
    description: Cancel an order that is paid and not yet shipped.
    effect: irreversible
    params:
      order_id: {type: integer, minimum: 1, description: Order number}
    sql:
      source: shop
      query: UPDATE orders SET status = 'cancelled' WHERE id = {{order_id}} AND status = 'paid'
    not_found: "Order {{order_id}} does not exist, or is past cancelling."

  refund:
    description: Refund some or all of an order.
    effect: irreversible
    params:
      order_id: {type: integer, minimum: 1, description: Order number}
      amount: {type: number, exclusiveMinimum: 0}
    sql:
      source: shop
      query: INSERT INTO refunds SELECT id, {{amount}} FROM orders WHERE id = {{order_id}}
    not_found: "Order {{order_id}} was not found."

  quote_shipping:
    description: The price of sending a parcel.
    effect: read
    params:
      grams: {type: integer, minimum: 1, maximum: 30000, description: "The parcel's weight, up to 30000"}
      zone: {type: string, enum: [home, abroad], default: home}
    command: [python3, quote_shipping.py, "{{grams}}", "{{zone}}"]

workflows:
  note_order:
    description: Save an order's status as a note.
    params:
      order_id: {type: integer, minimum: 1, description: Order number}
    steps:
      - {id: order, tool: get_order_status, args: {order_id: "{{params.order_id}}"}}
      - {tool: add_note, args: {content: "Order {{params.order_id}} is {{steps.order.rows[0].status}}"}}
