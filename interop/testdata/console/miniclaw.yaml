timezone: UTC
rules:
  - {tools: [refund], if: args.amount > 50, then: ask, approvers: [mei]}
reminders: {tool: say, args: {text: "{{params.text}}"}}
sources: {shop: "sqlite:shop.db"}
servers: {crm: {command: no-such-crm}}
tools:
  say: {description: Say something., params: {text: {type: string}}, command: [echo, "{{text}}"]}
  slow_send: {description: Send slowly., command: [sleep, "8"]}
  broken: {description: Fail., command: ["false"]}
  refund:
    description: Refund an order.
    params: {order_id: {type: integer}, amount: {type: number}, comment: {type: string, optional: true}}
    command: [echo, refunded, "{{amount}}"]
  find_orders:
    description: Find the orders in some states.
    params:
      states: {type: array, items: {type: string, enum: [new, paid, shipped]}}
      tags: {type: array, items: {type: string}, optional: true}
      note: {type: string, optional: true}
    sql: {source: shop, query: "SELECT 1 AS id WHERE 'new' IN ({{states}})"}
workflows:
  weekly_review:
    steps:
      - {id: todos, tool: list_todos}
      - {id: check, approve: "Note that {{len(steps.todos.todos)}} todos are open?"}
      - {id: note, tool: add_note, args: {content: "{{len(steps.todos.todos)}} todos are open"}}
  later:
    params: {topic: {type: string}}
    steps: [{id: check, approve: "Look at {{params.topic}} later?"}, {id: rest, sleep: 2h}]
  announce: {steps: [{id: post, tool: slow_send}]}
  fragile: {steps: [{id: fetch, tool: broken}, {id: use, tool: add_note, args: {content: "{{steps.fetch.text}}"}}]}
  quick: {steps: [{tool: get_time}]}
