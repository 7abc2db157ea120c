openapi: 3.0.3
info: {title: Desk, version: 1}
servers: [{url: "https://desk.example/{version}", variables: {version: {default: v1}}}]
paths:
  /tickets/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: tickets/get
      tags: [tickets]
      requestBody: {content: {application/x-www-form-urlencoded: {schema: {properties: {a: {type: string}}}}}}
      parameters:
        - {name: id, in: query, schema: {type: string}}
        - {name: $top, in: query, schema: {type: integer}}
        - {name: X-Trace, in: header, schema: {type: array, items: {type: string}}}
        - {name: theme, in: cookie, schema: {type: string}}
        - {name: Authorization, in: header, required: true, schema: {type: string}}
        - {name: X-Tenant, in: header, required: true, schema: {type: string}}
        - {name: key, in: query, required: true, schema: {type: string}}
    patch:
      operationId: update
      tags: [tickets]
      requestBody:
        required: true
        content:
          application/json-patch+json: {schema: {type: array}}
          application/merge-patch+json: {schema: {$ref: "#/components/schemas/Ticket"}}
    delete: {tags: [tickets]}
  /search:
    get:
      operationId: search
      parameters:
        - {name: page, in: query, schema: {type: integer, default: 1}}
        - {name: tag, in: query, schema: {type: array, items: {type: string}}}
        - {name: csv, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: pipes, in: query, style: pipeDelimited, schema: {type: array, items: {type: integer}}}
        - {name: spread, in: query, schema: {type: object}}
        - {name: deep, in: query, style: deepObject, explode: true, schema: {type: object}}
        - {name: where, in: query, content: {application/json: {schema: {type: object}}}}
  /files/{path}:
    parameters: [{name: path, in: path, required: true, x-multi-segment: true, schema: {type: string}}]
    get: {operationId: read_the_content_of_one_file_that_was_attached_to_a_ticket_by_its_path}
    put:
      operationId: putFile
      requestBody: {required: true, content: {image/png: {schema: {type: string, format: binary}}}}
  /points/{at}{label}:
    get:
      operationId: point
      parameters:
        - {name: at, in: path, style: matrix, explode: true, schema: {type: object}}
        - {name: label, in: path, style: label, schema: {type: array}}
  /bulk:
    post:
      operationId: list
      requestBody: {required: true, content: {"*/*": {schema: {type: array, items: {type: integer}}}}}
    put:
      operationId: union
      requestBody:
        content:
          application/json:
            schema: {oneOf: [{type: string}, {properties: {n: {type: integer}}, required: [n]}]}
    patch:
      operationId: text
      requestBody: {content: {text/plain: {schema: {type: string}}}}
  /forms:
    post:
      operationId: form
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {properties: {name: {type: string}, tags: {type: array}, items: {type: array}}}
            encoding: {items: {style: deepObject, explode: true}}
    put:
      operationId: upload
      requestBody:
        content:
          multipart/form-data:
            schema: {properties: {file: {type: string, format: binary}, note: {type: string, format: path}}}
    patch:
      operationId: xml
      requestBody: {content: {application/xml: {schema: {$ref: "#/components/schemas/Order"}}}}
  /elsewhere:
    get: {operationId: v2, servers: [{url: "https://desk.example/v2"}]}
    post: {operationId: uploads, servers: [{url: "https://uploads.example"}]}
  /broken:
    get: {operationId: missing, parameters: [{$ref: "#/components/parameters/none"}]}
    post: {operationId: external, requestBody: {$ref: "other.yaml#/body"}}
  "@other.example/":
    get: {operationId: sneaky}
components:
  securitySchemes: {key: {type: apiKey, in: query, name: key}}
  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
  schemas:
    Base:
      required: [created, title]
      properties:
        created: {type: string, readOnly: true}
        title: {type: string}
    Ticket:
      allOf:
        - $ref: "#/components/schemas/Base"
        - properties:
            id: {type: integer}
            state: {type: string, enum: [open, closed], nullable: true, default: open}
            parent: {$ref: "#/components/schemas/Ticket"}
    Order:
      xml: {name: order, namespace: "urn:desk"}
      properties:
        id: {type: integer, xml: {attribute: true}}
        tags: {type: array, xml: {wrapped: true}, items: {type: string, xml: {name: tag}}}
        buyer: {type: string}
