# The description of a made-up API, for trying `miniclaw add`. No server answers it.
openapi: 3.0.3
info: {title: Parcels, version: "1"}
servers: [{url: "https://post.example/api"}]
paths:
  /parcels/{code}:
    parameters:
      - {name: code, in: path, required: true, description: The tracking code, schema: {type: string}}
    get:
      operationId: track
      summary: Where a parcel is now
      responses: {"200": {description: The parcel}}
    patch:
      operationId: redirect
      summary: Send a parcel to another address
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [address]
              properties:
                address: {type: string, description: The new address}
      responses: {"200": {description: The parcel}}
