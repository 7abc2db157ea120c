# yaml-language-server: $schema=miniclaw.schema.json
## Every setting is optional. Remove the # before those that you want.
## ${NAME} comes from the environment, or from `miniclaw secret set NAME`.

# timezone: Asia/Shanghai
# ask: [delete_note]              # these tools need your yes
# files: {roots: [~/Documents]}   # the folders that the tools may read

## Your own tools. {{name}} is always a value, never pasted text.
# sources:
#   shop: sqlite:orders.db        # or postgres://…, mysql://…
# tools:
#   get_order_status:
#     description: Status of one order, by the number on its receipt.
#     params: {order_id: {type: integer}}
#     sql: {source: shop, query: "SELECT id, status FROM orders WHERE id = {{order_id}}"}
#   track_parcel:
#     description: Where a parcel is now.
#     params: {code: {type: string}}
#     http:
#       url: "https://post.example/parcels/{{code}}"
#       headers: {Authorization: "Bearer ${POST_TOKEN}"}

## Other MCP servers. This one's tools appear as mcp__crm__<tool>.
# servers:
#   crm: {command: crm-server, args: [], read: ["get_*"]}
