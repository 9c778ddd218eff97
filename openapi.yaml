openapi: 3.1.0
info:
  title: visword
  description: 'Builds visual vocabularies, answers exact nearest-word lookups, and finds images. A request body is a photo or a descriptor file, detected by its content, or a form of several files. Options are query parameters. Distances follow the vocabulary''s `metric`: Euclidean (never squared), cosine or Hamming. Rows and words count from 0.'
  license:
    name: MIT
    identifier: MIT
  version: 0.1.0
paths:
  /alias:
    get:
      tags:
      - aliases
      summary: Get an alias, with its name in the query
      operationId: get_alias_by_query
      parameters:
      - name: name
        in: query
        description: 'The name, percent-encoded: 1 to 1,024 bytes of UTF-8 without NUL. It may contain slashes.'
        required: true
        schema:
          type: string
      - name: If-Match
        in: header
        description: |-
          An earlier answer's `ETag`, which is a vocabulary's id in quotes. The answer is 412 if the
          name stands for another vocabulary.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: The alias
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Alias'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: '- `alias_not_found`: No such alias'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: '- `vocabulary_mismatch`: The name stands for another vocabulary than the one required'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    put:
      tags:
      - aliases
      summary: Set or switch an alias, with its name in the query
      description: |-
        An alias works wherever a vocabulary's id does. No request fails because of a switch, unless it
        requires the former vocabulary. With `If-Match`, the alias moves only from that vocabulary.
      operationId: put_alias_by_query
      parameters:
      - name: name
        in: query
        description: 'The name, percent-encoded: 1 to 1,024 bytes of UTF-8 without NUL. It may contain slashes.'
        required: true
        schema:
          type: string
      - name: vocab
        in: query
        description: The vocabulary that the alias is to name.
        required: true
        schema:
          type: string
      - name: If-Match
        in: header
        description: |-
          An earlier answer's `ETag`, which is a vocabulary's id in quotes. The answer is 412 if the
          name stands for another vocabulary.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: The alias
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Alias'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: '- `vocabulary_not_found`: No such vocabulary'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: '- `vocabulary_not_ready`: The vocabulary is still being built'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: '- `vocabulary_mismatch`: The name stands for another vocabulary than the one required'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    delete:
      tags:
      - aliases
      summary: Delete an alias, with its name in the query
      description: Its vocabulary stays.
      operationId: delete_alias_by_query
      parameters:
      - name: name
        in: query
        description: 'The name, percent-encoded: 1 to 1,024 bytes of UTF-8 without NUL. It may contain slashes.'
        required: true
        schema:
          type: string
      - name: If-Match
        in: header
        description: |-
          An earlier answer's `ETag`, which is a vocabulary's id in quotes. The answer is 412 if the
          name stands for another vocabulary.
        required: false
        schema:
          type: string
      responses:
        '204':
          description: Deleted
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: '- `alias_not_found`: No such alias'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: '- `vocabulary_mismatch`: The name stands for another vocabulary than the one required'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /aliases:
    get:
      tags:
      - aliases
      summary: List aliases
      operationId: list_aliases
      parameters:
      - name: limit
        in: query
        description: 'The most items to return. Default: 100.'
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      - name: after
        in: query
        description: The `next` of the page before.
        required: false
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: Aliases, the last changed first
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/List_Alias'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /aliases/{name}:
    get:
      tags:
      - aliases
      summary: Get an alias
      operationId: get_alias
      parameters:
      - name: name
        in: path
        description: 'The name, percent-encoded: 1 to 1,024 bytes of UTF-8 without NUL. It may contain slashes.'
        required: true
        schema:
          type: string
      - name: If-Match
        in: header
        description: |-
          An earlier answer's `ETag`, which is a vocabulary's id in quotes. The answer is 412 if the
          name stands for another vocabulary.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: The alias
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Alias'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `alias_not_found`: No such alias
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: '- `vocabulary_mismatch`: The name stands for another vocabulary than the one required'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    put:
      tags:
      - aliases
      summary: Set or switch an alias
      description: |-
        An alias works wherever a vocabulary's id does. No request fails because of a switch, unless it
        requires the former vocabulary. With `If-Match`, the alias moves only from that vocabulary.
      operationId: put_alias
      parameters:
      - name: name
        in: path
        description: 'The name, percent-encoded: 1 to 1,024 bytes of UTF-8 without NUL. It may contain slashes.'
        required: true
        schema:
          type: string
      - name: vocab
        in: query
        description: The vocabulary that the alias is to name.
        required: true
        schema:
          type: string
      - name: If-Match
        in: header
        description: |-
          An earlier answer's `ETag`, which is a vocabulary's id in quotes. The answer is 412 if the
          name stands for another vocabulary.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: The alias
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Alias'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `vocabulary_not_found`: No such vocabulary
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: '- `vocabulary_not_ready`: The vocabulary is still being built'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: '- `vocabulary_mismatch`: The name stands for another vocabulary than the one required'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    delete:
      tags:
      - aliases
      summary: Delete an alias
      description: Its vocabulary stays.
      operationId: delete_alias
      parameters:
      - name: name
        in: path
        description: 'The name, percent-encoded: 1 to 1,024 bytes of UTF-8 without NUL. It may contain slashes.'
        required: true
        schema:
          type: string
      - name: If-Match
        in: header
        description: |-
          An earlier answer's `ETag`, which is a vocabulary's id in quotes. The answer is 412 if the
          name stands for another vocabulary.
        required: false
        schema:
          type: string
      responses:
        '204':
          description: Deleted
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `alias_not_found`: No such alias
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: '- `vocabulary_mismatch`: The name stands for another vocabulary than the one required'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /collections:
    get:
      tags:
      - collections
      summary: List collections
      operationId: list_collections
      parameters:
      - name: limit
        in: query
        description: 'The most items to return. Default: 100.'
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      - name: after
        in: query
        description: The `next` of the page before.
        required: false
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: Collections, newest first
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/List_Collection'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    post:
      tags:
      - collections
      summary: Start a collection
      operationId: create_collection
      parameters:
      - name: name
        in: query
        description: A label, for people.
        required: false
        schema:
          type: string
      - name: vocab
        in: query
        description: 'Use this vocabulary, by id or alias, which cannot be deleted meanwhile. Default: train words.'
        required: false
        schema:
          type: string
      - name: normalize
        in: query
        description: 'Applied to every row. Use rootsift for OpenCV''s SIFT. Default: rootsift for photos, otherwise none.'
        required: false
        schema:
          type: string
          description: What is done to every row and every later query.
          enum:
          - none
          - l2
          - rootsift
      - name: metric
        in: query
        description: 'Use hamming for binary descriptors such as ORB. Default: l2, but rows that look like packed bits need it given.'
        required: false
        schema:
          type: string
          description: How rows are compared.
          enum:
          - l2
          - hamming
          - cosine
      - name: max_features
        in: query
        description: 'The most rows to extract from each of its photos. Default: 1,000.'
        required: false
        schema:
          type: integer
          maximum: 100000
          minimum: 1
      - name: photo_size
        in: query
        description: 'The longest side, in pixels, at which its photos are searched. Default: 800.'
        required: false
        schema:
          type: integer
          maximum: 8192
          minimum: 64
      - name: Idempotency-Key
        in: header
        description: |-
          A repeated request with this key returns what the first one created, for as long as that exists.
          A different request with it gets 422.
        required: false
        schema:
          type: string
      responses:
        '201':
          description: The empty collection
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Collection'
        '400':
          description: |-
            - `invalid_parameter`: A parameter is unknown, invalid or in conflict with another
            - `malformed_request`: The request's body is cut short or badly framed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: '- `vocabulary_not_found`: No such vocabulary'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: '- `request_timeout`: The body stopped arriving'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: '- `vocabulary_not_ready`: The vocabulary is still being built'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: '- `too_large`: The body is too large'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: '- `idempotency_mismatch`: The idempotency key belongs to a different request'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /collections/{id}:
    get:
      tags:
      - collections
      summary: Get a collection
      operationId: get_collection
      parameters:
      - name: id
        in: path
        description: A collection's id.
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The collection
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Collection'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `collection_not_found`: No such collection
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    delete:
      tags:
      - collections
      summary: Delete a collection
      description: Its jobs are cancelled, and any words that it trained unasked go with it.
      operationId: delete_collection
      parameters:
      - name: id
        in: path
        description: A collection's id.
        required: true
        schema:
          type: string
      responses:
        '204':
          description: Deleted
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `collection_not_found`: No such collection
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /collections/{id}/image:
    get:
      tags:
      - collections
      summary: Get an image's description, with its name in the query
      operationId: get_image_by_query
      parameters:
      - name: id
        in: path
        description: A collection's id.
        required: true
        schema:
          type: string
      - name: name
        in: query
        description: 'The name, percent-encoded: 1 to 1,024 bytes of UTF-8 without NUL. It may contain slashes.'
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The image
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Image'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `collection_not_found`: No such collection
            - `image_not_found`: No such image
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    put:
      tags:
      - collections
      summary: Add or replace an image, with its name in the query
      description: On the answer it is durable, and searches find it.
      operationId: put_image_by_query
      parameters:
      - name: id
        in: path
        description: A collection's id.
        required: true
        schema:
          type: string
      - name: name
        in: query
        description: 'The name, percent-encoded: 1 to 1,024 bytes of UTF-8 without NUL. It may contain slashes.'
        required: true
        schema:
          type: string
      - name: format
        in: query
        description: The format of the input. By default its content tells
        required: false
        schema:
          type: string
          description: A kind of descriptor file.
          enum:
          - npy
          - npz
          - text
          - json
          - opencv
          - colmap
          - hloc
          - fvecs
          - bvecs
          - ivecs
          - fbin
          - u8bin
          - i8bin
          - ibin
          - raw-u8
          - raw-f32
          - lowe
          - colmap-text
          - vlfeat
          - oxford
          - faiss
          - openmvg
          - visualsfm
          - dbow2
          - photo
      - name: dim
        in: query
        description: Values in a row, which `raw-u8` and `raw-f32` need
        required: false
        schema:
          type: integer
          maximum: 65536
          minimum: 1
      - name: array
        in: query
        description: 'The array to read from a file that holds several: its name, or its path'
        required: false
        schema:
          type: string
      - name: max_features
        in: query
        description: 'The most rows to extract from a photo; a panorama gets more. Default: as for the vocabulary or collection, or 1,000'
        required: false
        schema:
          type: integer
          maximum: 100000
          minimum: 1
      - name: photo_size
        in: query
        description: 'The longest side, in pixels, at which a photo is searched; a panorama gets more. Default: as for the vocabulary or collection, or 800'
        required: false
        schema:
          type: integer
          maximum: 8192
          minimum: 64
      - name: replace
        in: query
        description: 'With false, a name that holds other content gets 409 `name_collision`, and no image is added. Default: true.'
        required: false
        schema:
          type: boolean
      requestBody:
        description: A photo, or an image's rows and keypoints
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/JsonRows'
            example:
              descriptors:
              - - 0
                - 1
              - - 0
                - 2
              - - 8
                - 9
              - - 9
                - 9.5
          application/octet-stream:
            schema:
              $ref: '#/components/schemas/File'
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: array
                  items:
                    type: string
                    format: binary
                    description: A file, as it is.
        required: true
      responses:
        '200':
          description: Replaced, or skipped
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AddedImage'
        '201':
          description: Added
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AddedImage'
        '400':
          description: |-
            - `invalid_parameter`: A parameter is unknown, invalid or in conflict with another
            - `malformed_request`: The request's body is cut short or badly framed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `collection_not_found`: No such collection
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: '- `request_timeout`: The body stopped arriving'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: '- `name_collision`: An image''s name holds other content'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: '- `too_large`: The body is too large'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: '- `unrecognised_format`: The body is not a photo or a descriptor file that can be read'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: |-
            - `invalid_file`: The file is damaged or holds a bad value
            - `unsuitable_rows`: The rows do not suit the options or the vocabulary
            - `unsuitable_name`: An image's name is empty or repeated, or the answer cannot hold it
            - `over_memory_limit`: The work needs more memory than the limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    delete:
      tags:
      - collections
      summary: Remove an image, with its name in the query
      operationId: delete_image_by_query
      parameters:
      - name: id
        in: path
        description: A collection's id.
        required: true
        schema:
          type: string
      - name: name
        in: query
        description: 'The name, percent-encoded: 1 to 1,024 bytes of UTF-8 without NUL. It may contain slashes.'
        required: true
        schema:
          type: string
      responses:
        '204':
          description: Removed
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `collection_not_found`: No such collection
            - `image_not_found`: No such image
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: '- `over_memory_limit`: The work needs more memory than the limit'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /collections/{id}/images:
    get:
      tags:
      - collections
      summary: List a collection's images
      operationId: list_images
      parameters:
      - name: id
        in: path
        description: A collection's id.
        required: true
        schema:
          type: string
      - name: limit
        in: query
        description: 'The most items to return. Default: 100.'
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      - name: after
        in: query
        description: The `next` of the page before, or any name after which to start.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: Images, in the order of their names
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/List_Image'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `collection_not_found`: No such collection
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    post:
      tags:
      - collections
      summary: Add or replace many images
      description: |-
        All are added, or none. On a 200 they are durable, and searches find them. `Idempotency-Key`
        applies to the job of `dataset`.
      operationId: add_images
      parameters:
      - name: id
        in: path
        description: A collection's id.
        required: true
        schema:
          type: string
      - name: format
        in: query
        description: The format of the input. By default its content tells
        required: false
        schema:
          type: string
          description: A kind of descriptor file.
          enum:
          - npy
          - npz
          - text
          - json
          - opencv
          - colmap
          - hloc
          - fvecs
          - bvecs
          - ivecs
          - fbin
          - u8bin
          - i8bin
          - ibin
          - raw-u8
          - raw-f32
          - lowe
          - colmap-text
          - vlfeat
          - oxford
          - faiss
          - openmvg
          - visualsfm
          - dbow2
          - photo
      - name: dim
        in: query
        description: Values in a row, which `raw-u8` and `raw-f32` need
        required: false
        schema:
          type: integer
          maximum: 65536
          minimum: 1
      - name: array
        in: query
        description: 'The array to read from a file that holds several: its name, or its path'
        required: false
        schema:
          type: string
      - name: max_features
        in: query
        description: 'The most rows to extract from a photo; a panorama gets more. Default: as for the vocabulary or collection, or 1,000'
        required: false
        schema:
          type: integer
          maximum: 100000
          minimum: 1
      - name: photo_size
        in: query
        description: 'The longest side, in pixels, at which a photo is searched; a panorama gets more. Default: as for the vocabulary or collection, or 800'
        required: false
        schema:
          type: integer
          maximum: 8192
          minimum: 64
      - name: dataset
        in: query
        description: 'Instead of a body: have a job add this dataset, as it stands now.'
        required: false
        schema:
          type: string
      - name: wait
        in: query
        description: Hold the answer until the job ends, for at most this many seconds.
        required: false
        schema:
          type: number
          format: double
          maximum: 60
          minimum: 0
      - name: replace
        in: query
        description: 'With false, a name that holds other content gets 409 `name_collision`, and no image is added. Default: true.'
        required: false
        schema:
          type: boolean
      - name: Idempotency-Key
        in: header
        description: |-
          A repeated request with this key returns what the first one created, for as long as that exists.
          A different request with it gets 422.
        required: false
        schema:
          type: string
      requestBody:
        description: A file that names its images, or a form of files
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/JsonRows'
            example:
              descriptors:
              - - 0
                - 1
              - - 0
                - 2
              - - 8
                - 9
              - - 9
                - 9.5
          application/octet-stream:
            schema:
              oneOf:
              - $ref: '#/components/schemas/File'
              - type: 'null'
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: array
                  items:
                    type: string
                    format: binary
                    description: A file, as it is.
      responses:
        '200':
          description: Added
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Added'
        '202':
          description: 'With `dataset`: the job'
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '400':
          description: |-
            - `invalid_parameter`: A parameter is unknown, invalid or in conflict with another
            - `malformed_request`: The request's body is cut short or badly framed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `dataset_not_found`: No such dataset
            - `collection_not_found`: No such collection
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: '- `request_timeout`: The body stopped arriving'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: '- `name_collision`: An image''s name holds other content'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: '- `too_large`: The body is too large'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: '- `unrecognised_format`: The body is not a photo or a descriptor file that can be read'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: |-
            - `invalid_file`: The file is damaged or holds a bad value
            - `unsuitable_rows`: The rows do not suit the options or the vocabulary
            - `unsuitable_name`: An image's name is empty or repeated, or the answer cannot hold it
            - `over_memory_limit`: The work needs more memory than the limit
            - `idempotency_mismatch`: The idempotency key belongs to a different request
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /collections/{id}/images/{name}:
    get:
      tags:
      - collections
      summary: Get an image's description
      operationId: get_image
      parameters:
      - name: id
        in: path
        description: A collection's id.
        required: true
        schema:
          type: string
      - name: name
        in: path
        description: 'The name, percent-encoded: 1 to 1,024 bytes of UTF-8 without NUL. It may contain slashes.'
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The image
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Image'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `collection_not_found`: No such collection
            - `image_not_found`: No such image
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    put:
      tags:
      - collections
      summary: Add or replace an image
      description: On the answer it is durable, and searches find it.
      operationId: put_image
      parameters:
      - name: id
        in: path
        description: A collection's id.
        required: true
        schema:
          type: string
      - name: name
        in: path
        description: 'The name, percent-encoded: 1 to 1,024 bytes of UTF-8 without NUL. It may contain slashes.'
        required: true
        schema:
          type: string
      - name: format
        in: query
        description: The format of the input. By default its content tells
        required: false
        schema:
          type: string
          description: A kind of descriptor file.
          enum:
          - npy
          - npz
          - text
          - json
          - opencv
          - colmap
          - hloc
          - fvecs
          - bvecs
          - ivecs
          - fbin
          - u8bin
          - i8bin
          - ibin
          - raw-u8
          - raw-f32
          - lowe
          - colmap-text
          - vlfeat
          - oxford
          - faiss
          - openmvg
          - visualsfm
          - dbow2
          - photo
      - name: dim
        in: query
        description: Values in a row, which `raw-u8` and `raw-f32` need
        required: false
        schema:
          type: integer
          maximum: 65536
          minimum: 1
      - name: array
        in: query
        description: 'The array to read from a file that holds several: its name, or its path'
        required: false
        schema:
          type: string
      - name: max_features
        in: query
        description: 'The most rows to extract from a photo; a panorama gets more. Default: as for the vocabulary or collection, or 1,000'
        required: false
        schema:
          type: integer
          maximum: 100000
          minimum: 1
      - name: photo_size
        in: query
        description: 'The longest side, in pixels, at which a photo is searched; a panorama gets more. Default: as for the vocabulary or collection, or 800'
        required: false
        schema:
          type: integer
          maximum: 8192
          minimum: 64
      - name: replace
        in: query
        description: 'With false, a name that holds other content gets 409 `name_collision`, and no image is added. Default: true.'
        required: false
        schema:
          type: boolean
      requestBody:
        description: A photo, or an image's rows and keypoints
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/JsonRows'
            example:
              descriptors:
              - - 0
                - 1
              - - 0
                - 2
              - - 8
                - 9
              - - 9
                - 9.5
          application/octet-stream:
            schema:
              $ref: '#/components/schemas/File'
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: array
                  items:
                    type: string
                    format: binary
                    description: A file, as it is.
        required: true
      responses:
        '200':
          description: Replaced, or skipped
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AddedImage'
        '201':
          description: Added
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AddedImage'
        '400':
          description: |-
            - `invalid_parameter`: A parameter is unknown, invalid or in conflict with another
            - `malformed_request`: The request's body is cut short or badly framed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `collection_not_found`: No such collection
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: '- `request_timeout`: The body stopped arriving'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: '- `name_collision`: An image''s name holds other content'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: '- `too_large`: The body is too large'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: '- `unrecognised_format`: The body is not a photo or a descriptor file that can be read'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: |-
            - `invalid_file`: The file is damaged or holds a bad value
            - `unsuitable_rows`: The rows do not suit the options or the vocabulary
            - `unsuitable_name`: An image's name is empty or repeated, or the answer cannot hold it
            - `over_memory_limit`: The work needs more memory than the limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    delete:
      tags:
      - collections
      summary: Remove an image
      operationId: delete_image
      parameters:
      - name: id
        in: path
        description: A collection's id.
        required: true
        schema:
          type: string
      - name: name
        in: path
        description: 'The name, percent-encoded: 1 to 1,024 bytes of UTF-8 without NUL. It may contain slashes.'
        required: true
        schema:
          type: string
      responses:
        '204':
          description: Removed
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `collection_not_found`: No such collection
            - `image_not_found`: No such image
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: '- `over_memory_limit`: The work needs more memory than the limit'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /collections/{id}/pairs:
    get:
      tags:
      - collections
      summary: Pair each image with its best matches
      description: The text has a line `name1 name2` for each pair, as COLMAP and hloc read them. No pair comes twice.
      operationId: get_pairs
      parameters:
      - name: id
        in: path
        description: A collection's id.
        required: true
        schema:
          type: string
      - name: k
        in: query
        description: 'Pair each image with this many others. Default: 20.'
        required: false
        schema:
          type: integer
          maximum: 10000
          minimum: 1
      - name: verify
        in: query
        description: 'How many of each image''s best are checked by geometry and ranked again; 0 turns that off. Default: 50, or k if more.'
        required: false
        schema:
          type: integer
          maximum: 10000
          minimum: 0
      - name: format
        in: query
        description: 'Default: text, unless `Accept` prefers JSON.'
        required: false
        schema:
          type: string
          description: How pairs are written.
          enum:
          - text
          - json
      responses:
        '200':
          description: The pairs
          content:
            text/plain:
              schema:
                type: string
            application/json:
              schema:
                $ref: '#/components/schemas/Pairs'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `collection_not_found`: No such collection
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: |-
            - `unsuitable_name`: An image's name is empty or repeated, or the answer cannot hold it
            - `over_memory_limit`: The work needs more memory than the limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /collections/{id}/search:
    get:
      tags:
      - collections
      summary: Find the best images for a stored one
      description: It is left out of its own matches.
      operationId: search_for_stored_image
      parameters:
      - name: id
        in: path
        description: A collection's id.
        required: true
        schema:
          type: string
      - name: image
        in: query
        description: The name of one of the collection's images.
        required: true
        schema:
          type: string
      - name: k
        in: query
        description: 'Matches for each query, best first. Default: 10.'
        required: false
        schema:
          type: integer
          maximum: 10000
          minimum: 1
      - name: verify
        in: query
        description: 'How many of the best are checked by geometry and ranked again; 0 turns that off. Default: 50, or k if more.'
        required: false
        schema:
          type: integer
          maximum: 10000
          minimum: 0
      - name: points
        in: query
        description: 'Add each inlier''s position in the query and in the image. Default: false.'
        required: false
        schema:
          type: boolean
      responses:
        '200':
          description: The matches
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SearchAnswer'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `collection_not_found`: No such collection
            - `image_not_found`: No such image
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: |-
            - `unsuitable_rows`: The rows do not suit the options or the vocabulary
            - `over_memory_limit`: The work needs more memory than the limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    post:
      tags:
      - collections
      summary: Find the best images for each image of a file
      operationId: search_for_images
      parameters:
      - name: id
        in: path
        description: A collection's id.
        required: true
        schema:
          type: string
      - name: k
        in: query
        description: 'Matches for each query, best first. Default: 10.'
        required: false
        schema:
          type: integer
          maximum: 10000
          minimum: 1
      - name: verify
        in: query
        description: 'How many of the best are checked by geometry and ranked again; 0 turns that off. Default: 50, or k if more.'
        required: false
        schema:
          type: integer
          maximum: 10000
          minimum: 0
      - name: points
        in: query
        description: 'Add each inlier''s position in the query and in the image. Default: false.'
        required: false
        schema:
          type: boolean
      - name: format
        in: query
        description: The format of the input. By default its content tells
        required: false
        schema:
          type: string
          description: A kind of descriptor file.
          enum:
          - npy
          - npz
          - text
          - json
          - opencv
          - colmap
          - hloc
          - fvecs
          - bvecs
          - ivecs
          - fbin
          - u8bin
          - i8bin
          - ibin
          - raw-u8
          - raw-f32
          - lowe
          - colmap-text
          - vlfeat
          - oxford
          - faiss
          - openmvg
          - visualsfm
          - dbow2
          - photo
      - name: dim
        in: query
        description: Values in a row, which `raw-u8` and `raw-f32` need
        required: false
        schema:
          type: integer
          maximum: 65536
          minimum: 1
      - name: array
        in: query
        description: 'The array to read from a file that holds several: its name, or its path'
        required: false
        schema:
          type: string
      - name: max_features
        in: query
        description: 'The most rows to extract from a photo; a panorama gets more. Default: as for the vocabulary or collection, or 1,000'
        required: false
        schema:
          type: integer
          maximum: 100000
          minimum: 1
      - name: photo_size
        in: query
        description: 'The longest side, in pixels, at which a photo is searched; a panorama gets more. Default: as for the vocabulary or collection, or 800'
        required: false
        schema:
          type: integer
          maximum: 8192
          minimum: 64
      requestBody:
        description: Photos, or the queries' rows and keypoints
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/JsonRows'
            example:
              descriptors:
              - - 0
                - 1
              - - 0
                - 2
              - - 8
                - 9
              - - 9
                - 9.5
          application/octet-stream:
            schema:
              $ref: '#/components/schemas/File'
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: array
                  items:
                    type: string
                    format: binary
                    description: A file, as it is.
        required: true
      responses:
        '200':
          description: The matches
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SearchAnswer'
        '400':
          description: |-
            - `invalid_parameter`: A parameter is unknown, invalid or in conflict with another
            - `malformed_request`: The request's body is cut short or badly framed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `collection_not_found`: No such collection
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: '- `request_timeout`: The body stopped arriving'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: '- `too_large`: The body is too large'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: '- `unrecognised_format`: The body is not a photo or a descriptor file that can be read'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: |-
            - `invalid_file`: The file is damaged or holds a bad value
            - `unsuitable_rows`: The rows do not suit the options or the vocabulary
            - `over_memory_limit`: The work needs more memory than the limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /collections/{id}/thumbnail:
    get:
      tags:
      - collections
      summary: Get a photo's thumbnail, with its name in the query
      description: It is upright, has no metadata, and its longest side is at most 480 pixels.
      operationId: get_thumbnail_by_query
      parameters:
      - name: id
        in: path
        description: A collection's id.
        required: true
        schema:
          type: string
      - name: name
        in: query
        description: 'The name, percent-encoded: 1 to 1,024 bytes of UTF-8 without NUL. It may contain slashes.'
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The thumbnail
          content:
            application/octet-stream:
              schema:
                $ref: '#/components/schemas/File'
            image/jpeg:
              schema:
                $ref: '#/components/schemas/File'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `collection_not_found`: No such collection
            - `image_not_found`: No such image
            - `no_thumbnail`: The image was not added as a photo
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: '- `over_memory_limit`: The work needs more memory than the limit'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /collections/{id}/thumbnails/{name}:
    get:
      tags:
      - collections
      summary: Get a photo's thumbnail
      description: It is upright, has no metadata, and its longest side is at most 480 pixels.
      operationId: get_thumbnail
      parameters:
      - name: id
        in: path
        description: A collection's id.
        required: true
        schema:
          type: string
      - name: name
        in: path
        description: 'The name, percent-encoded: 1 to 1,024 bytes of UTF-8 without NUL. It may contain slashes.'
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The thumbnail
          content:
            application/octet-stream:
              schema:
                $ref: '#/components/schemas/File'
            image/jpeg:
              schema:
                $ref: '#/components/schemas/File'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `collection_not_found`: No such collection
            - `image_not_found`: No such image
            - `no_thumbnail`: The image was not added as a photo
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: '- `over_memory_limit`: The work needs more memory than the limit'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /collections/{id}/words/{word}:
    get:
      tags:
      - collections
      summary: See what a word stands for
      operationId: get_word
      parameters:
      - name: id
        in: path
        description: A collection's id.
        required: true
        schema:
          type: string
      - name: word
        in: path
        description: A word of its vocabulary.
        required: true
        schema:
          type: integer
          minimum: 0
      - name: limit
        in: query
        description: 'The most patches to return. Default: 24.'
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 0
      responses:
        '200':
          description: Its patches and its neighbours
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Word'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `collection_not_found`: No such collection
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: '- `over_memory_limit`: The work needs more memory than the limit'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /datasets:
    get:
      tags:
      - datasets
      summary: List datasets
      operationId: list_datasets
      parameters:
      - name: limit
        in: query
        description: 'The most items to return. Default: 100.'
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      - name: after
        in: query
        description: The `next` of the page before.
        required: false
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: Datasets, newest first
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/List_Dataset'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    post:
      tags:
      - datasets
      summary: Start a dataset
      operationId: create_dataset
      parameters:
      - name: name
        in: query
        description: A label, for people.
        required: false
        schema:
          type: string
      - name: Idempotency-Key
        in: header
        description: |-
          A repeated request with this key returns what the first one created, for as long as that exists.
          A different request with it gets 422.
        required: false
        schema:
          type: string
      responses:
        '201':
          description: The empty dataset
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dataset'
        '400':
          description: |-
            - `invalid_parameter`: A parameter is unknown, invalid or in conflict with another
            - `malformed_request`: The request's body is cut short or badly framed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: '- `request_timeout`: The body stopped arriving'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: '- `too_large`: The body is too large'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: '- `idempotency_mismatch`: The idempotency key belongs to a different request'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /datasets/{id}:
    get:
      tags:
      - datasets
      summary: Get a dataset with its totals and all its parts
      operationId: get_dataset
      parameters:
      - name: id
        in: path
        description: A dataset's id.
        required: true
        schema:
          type: string
      - name: parts
        in: query
        description: 'With false, `parts` is left empty. Default: true.'
        required: false
        schema:
          type: boolean
      responses:
        '200':
          description: The dataset
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DatasetContents'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `dataset_not_found`: No such dataset
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    delete:
      tags:
      - datasets
      summary: Delete a dataset
      description: Jobs and vocabularies that were made from it keep their rows.
      operationId: delete_dataset
      parameters:
      - name: id
        in: path
        description: A dataset's id.
        required: true
        schema:
          type: string
      responses:
        '204':
          description: Deleted
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `dataset_not_found`: No such dataset
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /datasets/{id}/part:
    get:
      tags:
      - datasets
      summary: Get how a part was read, with its name in the query
      operationId: get_part_by_query
      parameters:
      - name: id
        in: path
        description: A dataset's id.
        required: true
        schema:
          type: string
      - name: name
        in: query
        description: 'The name, percent-encoded: 1 to 1,024 bytes of UTF-8 without NUL. It may contain slashes.'
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The part
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Part'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `dataset_not_found`: No such dataset
            - `part_not_found`: No such part
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    put:
      tags:
      - datasets
      summary: Add or replace a part, with its name in the query
      description: The part is one image with its name, unless the file names images of its own.
      operationId: put_part_by_query
      parameters:
      - name: id
        in: path
        description: A dataset's id.
        required: true
        schema:
          type: string
      - name: name
        in: query
        description: 'The name, percent-encoded: 1 to 1,024 bytes of UTF-8 without NUL. It may contain slashes.'
        required: true
        schema:
          type: string
      - name: format
        in: query
        description: The format of the input. By default its content tells
        required: false
        schema:
          type: string
          description: A kind of descriptor file.
          enum:
          - npy
          - npz
          - text
          - json
          - opencv
          - colmap
          - hloc
          - fvecs
          - bvecs
          - ivecs
          - fbin
          - u8bin
          - i8bin
          - ibin
          - raw-u8
          - raw-f32
          - lowe
          - colmap-text
          - vlfeat
          - oxford
          - faiss
          - openmvg
          - visualsfm
          - dbow2
          - photo
      - name: dim
        in: query
        description: Values in a row, which `raw-u8` and `raw-f32` need
        required: false
        schema:
          type: integer
          maximum: 65536
          minimum: 1
      - name: array
        in: query
        description: 'The array to read from a file that holds several: its name, or its path'
        required: false
        schema:
          type: string
      - name: max_features
        in: query
        description: 'The most rows to extract from a photo; a panorama gets more. Default: as for the vocabulary or collection, or 1,000'
        required: false
        schema:
          type: integer
          maximum: 100000
          minimum: 1
      - name: photo_size
        in: query
        description: 'The longest side, in pixels, at which a photo is searched; a panorama gets more. Default: as for the vocabulary or collection, or 800'
        required: false
        schema:
          type: integer
          maximum: 8192
          minimum: 64
      requestBody:
        description: The part's rows
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/JsonRows'
            example:
              descriptors:
              - - 0
                - 1
              - - 0
                - 2
              - - 8
                - 9
              - - 9
                - 9.5
          application/octet-stream:
            schema:
              $ref: '#/components/schemas/File'
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: array
                  items:
                    type: string
                    format: binary
                    description: A file, as it is.
        required: true
      responses:
        '200':
          description: Replaced
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Part'
        '201':
          description: Added
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Part'
        '400':
          description: |-
            - `invalid_parameter`: A parameter is unknown, invalid or in conflict with another
            - `malformed_request`: The request's body is cut short or badly framed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `dataset_not_found`: No such dataset
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: '- `request_timeout`: The body stopped arriving'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: '- `too_large`: The body is too large'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: '- `unrecognised_format`: The body is not a photo or a descriptor file that can be read'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: |-
            - `invalid_file`: The file is damaged or holds a bad value
            - `unsuitable_rows`: The rows do not suit the options or the vocabulary
            - `over_memory_limit`: The work needs more memory than the limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    delete:
      tags:
      - datasets
      summary: Delete a part, with its name in the query
      operationId: delete_part_by_query
      parameters:
      - name: id
        in: path
        description: A dataset's id.
        required: true
        schema:
          type: string
      - name: name
        in: query
        description: 'The name, percent-encoded: 1 to 1,024 bytes of UTF-8 without NUL. It may contain slashes.'
        required: true
        schema:
          type: string
      responses:
        '204':
          description: Deleted
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `dataset_not_found`: No such dataset
            - `part_not_found`: No such part
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /datasets/{id}/parts:
    get:
      tags:
      - datasets
      summary: List a dataset's parts
      operationId: list_parts
      parameters:
      - name: id
        in: path
        description: A dataset's id.
        required: true
        schema:
          type: string
      - name: limit
        in: query
        description: 'The most items to return. Default: 100.'
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      - name: after
        in: query
        description: The `next` of the page before, or any name after which to start.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: Parts, in the order of their names
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/List_Part'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `dataset_not_found`: No such dataset
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /datasets/{id}/parts/{name}:
    get:
      tags:
      - datasets
      summary: Get how a part was read
      operationId: get_part
      parameters:
      - name: id
        in: path
        description: A dataset's id.
        required: true
        schema:
          type: string
      - name: name
        in: path
        description: 'The name, percent-encoded: 1 to 1,024 bytes of UTF-8 without NUL. It may contain slashes.'
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The part
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Part'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `dataset_not_found`: No such dataset
            - `part_not_found`: No such part
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    put:
      tags:
      - datasets
      summary: Add or replace a part
      description: The part is one image with its name, unless the file names images of its own.
      operationId: put_part
      parameters:
      - name: id
        in: path
        description: A dataset's id.
        required: true
        schema:
          type: string
      - name: name
        in: path
        description: 'The name, percent-encoded: 1 to 1,024 bytes of UTF-8 without NUL. It may contain slashes.'
        required: true
        schema:
          type: string
      - name: format
        in: query
        description: The format of the input. By default its content tells
        required: false
        schema:
          type: string
          description: A kind of descriptor file.
          enum:
          - npy
          - npz
          - text
          - json
          - opencv
          - colmap
          - hloc
          - fvecs
          - bvecs
          - ivecs
          - fbin
          - u8bin
          - i8bin
          - ibin
          - raw-u8
          - raw-f32
          - lowe
          - colmap-text
          - vlfeat
          - oxford
          - faiss
          - openmvg
          - visualsfm
          - dbow2
          - photo
      - name: dim
        in: query
        description: Values in a row, which `raw-u8` and `raw-f32` need
        required: false
        schema:
          type: integer
          maximum: 65536
          minimum: 1
      - name: array
        in: query
        description: 'The array to read from a file that holds several: its name, or its path'
        required: false
        schema:
          type: string
      - name: max_features
        in: query
        description: 'The most rows to extract from a photo; a panorama gets more. Default: as for the vocabulary or collection, or 1,000'
        required: false
        schema:
          type: integer
          maximum: 100000
          minimum: 1
      - name: photo_size
        in: query
        description: 'The longest side, in pixels, at which a photo is searched; a panorama gets more. Default: as for the vocabulary or collection, or 800'
        required: false
        schema:
          type: integer
          maximum: 8192
          minimum: 64
      requestBody:
        description: The part's rows
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/JsonRows'
            example:
              descriptors:
              - - 0
                - 1
              - - 0
                - 2
              - - 8
                - 9
              - - 9
                - 9.5
          application/octet-stream:
            schema:
              $ref: '#/components/schemas/File'
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: array
                  items:
                    type: string
                    format: binary
                    description: A file, as it is.
        required: true
      responses:
        '200':
          description: Replaced
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Part'
        '201':
          description: Added
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Part'
        '400':
          description: |-
            - `invalid_parameter`: A parameter is unknown, invalid or in conflict with another
            - `malformed_request`: The request's body is cut short or badly framed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `dataset_not_found`: No such dataset
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: '- `request_timeout`: The body stopped arriving'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: '- `too_large`: The body is too large'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: '- `unrecognised_format`: The body is not a photo or a descriptor file that can be read'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: |-
            - `invalid_file`: The file is damaged or holds a bad value
            - `unsuitable_rows`: The rows do not suit the options or the vocabulary
            - `over_memory_limit`: The work needs more memory than the limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    delete:
      tags:
      - datasets
      summary: Delete a part
      operationId: delete_part
      parameters:
      - name: id
        in: path
        description: A dataset's id.
        required: true
        schema:
          type: string
      - name: name
        in: path
        description: 'The name, percent-encoded: 1 to 1,024 bytes of UTF-8 without NUL. It may contain slashes.'
        required: true
        schema:
          type: string
      responses:
        '204':
          description: Deleted
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `dataset_not_found`: No such dataset
            - `part_not_found`: No such part
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /healthz:
    get:
      tags:
      - operations
      summary: Check that the process is alive
      operationId: check_health
      responses:
        '200':
          description: It is
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /jobs:
    get:
      tags:
      - jobs
      summary: List jobs
      operationId: list_jobs
      parameters:
      - name: state
        in: query
        description: Only jobs in this state.
        required: false
        schema:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
      - name: limit
        in: query
        description: 'The most items to return. Default: 100.'
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      - name: after
        in: query
        description: The `next` of the page before.
        required: false
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: Jobs, newest first
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/List_Job'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    post:
      tags:
      - jobs
      summary: Build a vocabulary
      description: Answers once the rows are checked and durable.
      operationId: create_job
      parameters:
      - name: words
        in: query
        description: 'Exactly this many words. Default: a tenth of the rows, or for a collection one for every 80; at most 65,536.'
        required: false
        schema:
          type: integer
          minimum: 1
      - name: cut
        in: query
        description: 'How the words come from the tree. Default: balanced.'
        required: false
        schema:
          type: string
          description: How a number of words comes from the tree.
          enum:
          - balanced
          - height
      - name: threshold
        in: query
        description: 'Instead of `words`: make every merge of at most this height.'
        required: false
        schema:
          type: number
          format: double
          minimum: 0
      - name: min_size
        in: query
        description: 'With `threshold`: drop words of fewer rows. Default: 1.'
        required: false
        schema:
          type: integer
          minimum: 1
      - name: refine
        in: query
        description: 'Lloyd passes after the cut. Default: for the balanced cut 30, and as few as 3 for millions of rows, ended once they gain little; otherwise 0.'
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 0
      - name: normalize
        in: query
        description: 'Applied to the rows and to every later query. Default: rootsift for photos, otherwise none.'
        required: false
        schema:
          type: string
          description: What is done to every row and every later query.
          enum:
          - none
          - l2
          - rootsift
      - name: metric
        in: query
        description: 'Use hamming for binary descriptors such as ORB, and cosine for embeddings. Default: l2, but rows that look like packed bits need it given.'
        required: false
        schema:
          type: string
          description: How rows are compared.
          enum:
          - l2
          - hamming
          - cosine
      - name: linkage
        in: query
        description: 'The distance between clusters. Default: average.'
        required: false
        schema:
          type: string
          description: The distance between clusters.
          enum:
          - average
          - ward
      - name: exact
        in: query
        description: 'With false, cluster cell by cell in about linear time. Default: true up to 20,000 rows, and up to 2,000,000 where the tree''s own clusters are the result.'
        required: false
        schema:
          type: boolean
      - name: sample
        in: query
        description: 'Train on this many rows, drawn at random. Default: all, or with exact=false 256 for each word and at least 20,000; fewer if those do not fit in memory.'
        required: false
        schema:
          type: integer
          minimum: 1
      - name: seed
        in: query
        description: 'The seed of `sample`. Default: 0.'
        required: false
        schema:
          type: integer
          format: int64
          minimum: 0
      - name: algorithm
        in: query
        description: 'How the tree is found. Default: fast-rnn.'
        required: false
        schema:
          type: string
          description: How the tree is found.
          enum:
          - fast-rnn
          - sliced-chain
          - plain-chain
      - name: epsilon
        in: query
        description: 'With sliced-chain: half the width of the first slice.'
        required: false
        schema:
          type: number
          format: double
      - name: slice_probability
        in: query
        description: 'With sliced-chain, instead of `epsilon`: the chance that the first slice is not empty. Default: 0.99.'
        required: false
        schema:
          type: number
          format: double
      - name: transform
        in: query
        description: 'The transform under the LB-tree. Default: pca.'
        required: false
        schema:
          type: string
          description: The transform under the LB-tree. It changes the speed of lookups, never an answer.
          enum:
          - pca
          - haar
          - none
      - name: from
        in: query
        description: 'Instead of a body: cut the tree of this vocabulary (an id or an alias) again.'
        required: false
        schema:
          type: string
      - name: dataset
        in: query
        description: 'Instead of a body: train on this dataset, as it stands now.'
        required: false
        schema:
          type: string
      - name: collection
        in: query
        description: 'Instead of a body: train on this collection''s rows, index them again and switch to the new words.'
        required: false
        schema:
          type: string
      - name: name
        in: query
        description: A label, for people.
        required: false
        schema:
          type: string
      - name: wait
        in: query
        description: Hold the answer until the job ends, for at most this many seconds.
        required: false
        schema:
          type: number
          format: double
          maximum: 60
          minimum: 0
      - name: format
        in: query
        description: The format of the input. By default its content tells
        required: false
        schema:
          type: string
          description: A kind of descriptor file.
          enum:
          - npy
          - npz
          - text
          - json
          - opencv
          - colmap
          - hloc
          - fvecs
          - bvecs
          - ivecs
          - fbin
          - u8bin
          - i8bin
          - ibin
          - raw-u8
          - raw-f32
          - lowe
          - colmap-text
          - vlfeat
          - oxford
          - faiss
          - openmvg
          - visualsfm
          - dbow2
          - photo
      - name: dim
        in: query
        description: Values in a row, which `raw-u8` and `raw-f32` need
        required: false
        schema:
          type: integer
          maximum: 65536
          minimum: 1
      - name: array
        in: query
        description: 'The array to read from a file that holds several: its name, or its path'
        required: false
        schema:
          type: string
      - name: max_features
        in: query
        description: 'The most rows to extract from a photo; a panorama gets more. Default: as for the vocabulary or collection, or 1,000'
        required: false
        schema:
          type: integer
          maximum: 100000
          minimum: 1
      - name: photo_size
        in: query
        description: 'The longest side, in pixels, at which a photo is searched; a panorama gets more. Default: as for the vocabulary or collection, or 800'
        required: false
        schema:
          type: integer
          maximum: 8192
          minimum: 64
      - name: Idempotency-Key
        in: header
        description: |-
          A repeated request with this key returns what the first one created, for as long as that exists.
          A different request with it gets 422.
        required: false
        schema:
          type: string
      requestBody:
        description: The training rows
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/JsonRows'
            example:
              descriptors:
              - - 0
                - 1
              - - 0
                - 2
              - - 8
                - 9
              - - 9
                - 9.5
          application/octet-stream:
            schema:
              oneOf:
              - $ref: '#/components/schemas/File'
              - type: 'null'
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: array
                  items:
                    type: string
                    format: binary
                    description: A file, as it is.
      responses:
        '202':
          description: The job
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '400':
          description: |-
            - `invalid_parameter`: A parameter is unknown, invalid or in conflict with another
            - `malformed_request`: The request's body is cut short or badly framed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `vocabulary_not_found`: No such vocabulary
            - `dataset_not_found`: No such dataset
            - `collection_not_found`: No such collection
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: '- `request_timeout`: The body stopped arriving'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: |-
            - `vocabulary_not_ready`: The vocabulary is still being built
            - `no_tree`: The vocabulary has no tree
            - `no_rows`: The vocabulary has dropped its training rows
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: '- `too_large`: The body is too large'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: '- `unrecognised_format`: The body is not a photo or a descriptor file that can be read'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: |-
            - `invalid_file`: The file is damaged or holds a bad value
            - `unsuitable_rows`: The rows do not suit the options or the vocabulary
            - `over_memory_limit`: The work needs more memory than the limit
            - `idempotency_mismatch`: The idempotency key belongs to a different request
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /jobs/{id}:
    get:
      tags:
      - jobs
      summary: Get a job, or wait for it
      operationId: get_job
      parameters:
      - name: id
        in: path
        description: A job's id.
        required: true
        schema:
          type: string
      - name: wait
        in: query
        description: Hold the answer until the job ends, for at most this many seconds.
        required: false
        schema:
          type: number
          format: double
          maximum: 60
          minimum: 0
      responses:
        '200':
          description: The job
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `job_not_found`: No such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    delete:
      tags:
      - jobs
      summary: Remove an ended job
      description: Its vocabulary stays.
      operationId: delete_job
      parameters:
      - name: id
        in: path
        description: A job's id.
        required: true
        schema:
          type: string
      responses:
        '204':
          description: Removed
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `job_not_found`: No such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: '- `job_not_ended`: The job has not ended'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /jobs/{id}/cancel:
    post:
      tags:
      - jobs
      summary: Cancel a job
      description: Cancelling twice is harmless. A job that has succeeded or failed answers 409.
      operationId: cancel_job
      parameters:
      - name: id
        in: path
        description: A job's id.
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The cancelled job
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `job_not_found`: No such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: '- `job_ended`: The job has ended'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /metrics:
    get:
      tags:
      - operations
      summary: Get this node's metrics
      operationId: get_metrics
      responses:
        '200':
          description: Prometheus' text format
          content:
            text/plain:
              schema:
                type: string
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /openapi.json:
    get:
      tags:
      - operations
      summary: Get this description of the API as JSON
      operationId: get_openapi_json
      responses:
        '200':
          description: An OpenAPI document
          content:
            application/json: {}
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: '- `busy`: The service is at capacity'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /openapi.yaml:
    get:
      tags:
      - operations
      summary: Get this description of the API
      operationId: get_openapi
      responses:
        '200':
          description: An OpenAPI document
          content:
            application/octet-stream:
              schema:
                $ref: '#/components/schemas/File'
            application/yaml: {}
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: '- `busy`: The service is at capacity'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /readyz:
    get:
      tags:
      - operations
      summary: Check that the node can serve
      description: Fails with 503 while the database or the file store does not answer, and during shutdown.
      operationId: check_readiness
      responses:
        '200':
          description: It can
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: '- `unavailable`: The node cannot serve at present'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /vocab:
    get:
      tags:
      - vocabularies
      summary: List vocabularies
      operationId: list_vocabularies
      parameters:
      - name: limit
        in: query
        description: 'The most items to return. Default: 100.'
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      - name: after
        in: query
        description: The `next` of the page before.
        required: false
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: Vocabularies, newest first
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/List_Vocabulary'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    post:
      tags:
      - vocabularies
      summary: Import a vocabulary
      description: The body's rows become the words, in order. A `visword` export brings its own options.
      operationId: import_vocabulary
      parameters:
      - name: normalize
        in: query
        description: 'Applied to every query, and not to the words. Default: none.'
        required: false
        schema:
          type: string
          description: What is done to every row and every later query.
          enum:
          - none
          - l2
          - rootsift
      - name: metric
        in: query
        description: 'Use hamming for binary descriptors such as ORB, and cosine for embeddings. Default: l2, but words that look like packed bits need it given.'
        required: false
        schema:
          type: string
          description: How rows are compared.
          enum:
          - l2
          - hamming
          - cosine
      - name: transform
        in: query
        description: 'The transform under the LB-tree. Default: pca.'
        required: false
        schema:
          type: string
          description: The transform under the LB-tree. It changes the speed of lookups, never an answer.
          enum:
          - pca
          - haar
          - none
      - name: name
        in: query
        description: A label, for people.
        required: false
        schema:
          type: string
      - name: format
        in: query
        description: The format of the input. By default its content tells
        required: false
        schema:
          type: string
          description: A kind of descriptor file.
          enum:
          - npy
          - npz
          - text
          - json
          - opencv
          - colmap
          - hloc
          - fvecs
          - bvecs
          - ivecs
          - fbin
          - u8bin
          - i8bin
          - ibin
          - raw-u8
          - raw-f32
          - lowe
          - colmap-text
          - vlfeat
          - oxford
          - faiss
          - openmvg
          - visualsfm
          - dbow2
          - photo
      - name: dim
        in: query
        description: Values in a row, which `raw-u8` and `raw-f32` need
        required: false
        schema:
          type: integer
          maximum: 65536
          minimum: 1
      - name: array
        in: query
        description: 'The array to read from a file that holds several: its name, or its path'
        required: false
        schema:
          type: string
      - name: max_features
        in: query
        description: 'The most rows to extract from a photo; a panorama gets more. Default: as for the vocabulary or collection, or 1,000'
        required: false
        schema:
          type: integer
          maximum: 100000
          minimum: 1
      - name: photo_size
        in: query
        description: 'The longest side, in pixels, at which a photo is searched; a panorama gets more. Default: as for the vocabulary or collection, or 800'
        required: false
        schema:
          type: integer
          maximum: 8192
          minimum: 64
      - name: Idempotency-Key
        in: header
        description: |-
          A repeated request with this key returns what the first one created, for as long as that exists.
          A different request with it gets 422.
        required: false
        schema:
          type: string
      requestBody:
        description: The words
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/JsonRows'
            example:
              descriptors:
              - - 0
                - 1
              - - 0
                - 2
              - - 8
                - 9
              - - 9
                - 9.5
          application/octet-stream:
            schema:
              $ref: '#/components/schemas/File'
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: array
                  items:
                    type: string
                    format: binary
                    description: A file, as it is.
        required: true
      responses:
        '201':
          description: The vocabulary
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Vocabulary'
        '400':
          description: |-
            - `invalid_parameter`: A parameter is unknown, invalid or in conflict with another
            - `malformed_request`: The request's body is cut short or badly framed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: '- `request_timeout`: The body stopped arriving'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: '- `too_large`: The body is too large'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: '- `unrecognised_format`: The body is not a photo or a descriptor file that can be read'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: |-
            - `invalid_file`: The file is damaged or holds a bad value
            - `unsuitable_rows`: The rows do not suit the options or the vocabulary
            - `over_memory_limit`: The work needs more memory than the limit
            - `idempotency_mismatch`: The idempotency key belongs to a different request
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /vocab/{id}:
    get:
      tags:
      - vocabularies
      summary: Get a vocabulary's options and statistics
      description: Answers 409 while its job is queued or running.
      operationId: get_vocabulary
      parameters:
      - name: id
        in: path
        description: A vocabulary's id, or an alias.
        required: true
        schema:
          type: string
      - name: If-Match
        in: header
        description: |-
          An earlier answer's `ETag`, which is a vocabulary's id in quotes. The answer is 412 if the
          name stands for another vocabulary.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: The vocabulary
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Vocabulary'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `vocabulary_not_found`: No such vocabulary
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: '- `vocabulary_not_ready`: The vocabulary is still being built'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: '- `vocabulary_mismatch`: The name stands for another vocabulary than the one required'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    delete:
      tags:
      - vocabularies
      summary: Delete a vocabulary
      description: Lookups under way finish. Answers 409 while an alias names it.
      operationId: delete_vocabulary
      parameters:
      - name: id
        in: path
        description: A vocabulary's id, or an alias.
        required: true
        schema:
          type: string
      - name: If-Match
        in: header
        description: |-
          An earlier answer's `ETag`, which is a vocabulary's id in quotes. The answer is 412 if the
          name stands for another vocabulary.
        required: false
        schema:
          type: string
      responses:
        '204':
          description: Deleted
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `vocabulary_not_found`: No such vocabulary
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: |-
            - `vocabulary_not_ready`: The vocabulary is still being built
            - `vocabulary_in_use`: An alias or a collection uses the vocabulary
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: '- `vocabulary_mismatch`: The name stands for another vocabulary than the one required'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /vocab/{id}/encode:
    post:
      tags:
      - lookups
      summary: Turn each image of a file into a vector
      description: |-
        With `Accept: application/x-npy` the answer is a dense float32 array of images × length. With
        `application/x-npz` it holds `vocab_id`, `names`, and `vectors` (`vlad`) or the arrays that
        `scipy.sparse.load_npz` reads. The header `Visword-Vocab-Id` names the vocabulary in every format.
      operationId: encode_images
      parameters:
      - name: id
        in: path
        description: A vocabulary's id, or an alias.
        required: true
        schema:
          type: string
      - name: kind
        in: query
        description: 'The encoding. Default: counts.'
        required: false
        schema:
          type: string
          description: How an image's rows become one vector.
          enum:
          - counts
          - tfidf
          - soft
          - vlad
      - name: k
        in: query
        description: 'With soft: the words that share each row. Default: 3.'
        required: false
        schema:
          type: integer
          minimum: 1
      - name: sigma
        in: query
        description: 'With soft: the width of the Gaussian. Default: the one stored with the vocabulary.'
        required: false
        schema:
          type: number
          format: double
      - name: format
        in: query
        description: The format of the input. By default its content tells
        required: false
        schema:
          type: string
          description: A kind of descriptor file.
          enum:
          - npy
          - npz
          - text
          - json
          - opencv
          - colmap
          - hloc
          - fvecs
          - bvecs
          - ivecs
          - fbin
          - u8bin
          - i8bin
          - ibin
          - raw-u8
          - raw-f32
          - lowe
          - colmap-text
          - vlfeat
          - oxford
          - faiss
          - openmvg
          - visualsfm
          - dbow2
          - photo
      - name: dim
        in: query
        description: Values in a row, which `raw-u8` and `raw-f32` need
        required: false
        schema:
          type: integer
          maximum: 65536
          minimum: 1
      - name: array
        in: query
        description: 'The array to read from a file that holds several: its name, or its path'
        required: false
        schema:
          type: string
      - name: max_features
        in: query
        description: 'The most rows to extract from a photo; a panorama gets more. Default: as for the vocabulary or collection, or 1,000'
        required: false
        schema:
          type: integer
          maximum: 100000
          minimum: 1
      - name: photo_size
        in: query
        description: 'The longest side, in pixels, at which a photo is searched; a panorama gets more. Default: as for the vocabulary or collection, or 800'
        required: false
        schema:
          type: integer
          maximum: 8192
          minimum: 64
      - name: vocab_id
        in: query
        description: The id of the vocabulary that must answer. The answer is 412 if the name stands for another.
        required: false
        schema:
          type: string
      - name: If-Match
        in: header
        description: |-
          An earlier answer's `ETag`, which is a vocabulary's id in quotes. The answer is 412 if the
          name stands for another vocabulary.
        required: false
        schema:
          type: string
      requestBody:
        description: The images' rows
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/JsonRows'
            example:
              descriptors:
              - - 0
                - 1
              - - 0
                - 2
              - - 8
                - 9
              - - 9
                - 9.5
          application/octet-stream:
            schema:
              $ref: '#/components/schemas/File'
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: array
                  items:
                    type: string
                    format: binary
                    description: A file, as it is.
        required: true
      responses:
        '200':
          description: The vectors
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Encodings'
            application/x-npy:
              schema:
                $ref: '#/components/schemas/File'
            application/x-npz:
              schema:
                $ref: '#/components/schemas/File'
        '400':
          description: |-
            - `invalid_parameter`: A parameter is unknown, invalid or in conflict with another
            - `malformed_request`: The request's body is cut short or badly framed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `vocabulary_not_found`: No such vocabulary
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: '- `request_timeout`: The body stopped arriving'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: |-
            - `vocabulary_not_ready`: The vocabulary is still being built
            - `no_images`: The vocabulary was trained without image boundaries
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: '- `vocabulary_mismatch`: The name stands for another vocabulary than the one required'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: '- `too_large`: The body is too large'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: '- `unrecognised_format`: The body is not a photo or a descriptor file that can be read'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: |-
            - `invalid_file`: The file is damaged or holds a bad value
            - `unsuitable_rows`: The rows do not suit the options or the vocabulary
            - `over_memory_limit`: The work needs more memory than the limit
            - `answer_too_large`: The answer would be too large
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /vocab/{id}/encode.npy:
    post:
      tags:
      - lookups
      summary: Turn each image of a file into a vector, as .npy
      description: '`POST /vocab/{id}/encode` with `Accept: application/x-npy`.'
      operationId: encode_images_as_npy
      parameters:
      - name: id
        in: path
        description: A vocabulary's id, or an alias.
        required: true
        schema:
          type: string
      - name: kind
        in: query
        description: 'The encoding. Default: counts.'
        required: false
        schema:
          type: string
          description: How an image's rows become one vector.
          enum:
          - counts
          - tfidf
          - soft
          - vlad
      - name: k
        in: query
        description: 'With soft: the words that share each row. Default: 3.'
        required: false
        schema:
          type: integer
          minimum: 1
      - name: sigma
        in: query
        description: 'With soft: the width of the Gaussian. Default: the one stored with the vocabulary.'
        required: false
        schema:
          type: number
          format: double
      - name: format
        in: query
        description: The format of the input. By default its content tells
        required: false
        schema:
          type: string
          description: A kind of descriptor file.
          enum:
          - npy
          - npz
          - text
          - json
          - opencv
          - colmap
          - hloc
          - fvecs
          - bvecs
          - ivecs
          - fbin
          - u8bin
          - i8bin
          - ibin
          - raw-u8
          - raw-f32
          - lowe
          - colmap-text
          - vlfeat
          - oxford
          - faiss
          - openmvg
          - visualsfm
          - dbow2
          - photo
      - name: dim
        in: query
        description: Values in a row, which `raw-u8` and `raw-f32` need
        required: false
        schema:
          type: integer
          maximum: 65536
          minimum: 1
      - name: array
        in: query
        description: 'The array to read from a file that holds several: its name, or its path'
        required: false
        schema:
          type: string
      - name: max_features
        in: query
        description: 'The most rows to extract from a photo; a panorama gets more. Default: as for the vocabulary or collection, or 1,000'
        required: false
        schema:
          type: integer
          maximum: 100000
          minimum: 1
      - name: photo_size
        in: query
        description: 'The longest side, in pixels, at which a photo is searched; a panorama gets more. Default: as for the vocabulary or collection, or 800'
        required: false
        schema:
          type: integer
          maximum: 8192
          minimum: 64
      - name: vocab_id
        in: query
        description: The id of the vocabulary that must answer. The answer is 412 if the name stands for another.
        required: false
        schema:
          type: string
      - name: If-Match
        in: header
        description: |-
          An earlier answer's `ETag`, which is a vocabulary's id in quotes. The answer is 412 if the
          name stands for another vocabulary.
        required: false
        schema:
          type: string
      requestBody:
        description: The images' rows
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/JsonRows'
            example:
              descriptors:
              - - 0
                - 1
              - - 0
                - 2
              - - 8
                - 9
              - - 9
                - 9.5
          application/octet-stream:
            schema:
              $ref: '#/components/schemas/File'
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: array
                  items:
                    type: string
                    format: binary
                    description: A file, as it is.
        required: true
      responses:
        '200':
          description: The vectors
          content:
            application/octet-stream:
              schema:
                $ref: '#/components/schemas/File'
            application/x-npy:
              schema:
                $ref: '#/components/schemas/File'
        '400':
          description: |-
            - `invalid_parameter`: A parameter is unknown, invalid or in conflict with another
            - `malformed_request`: The request's body is cut short or badly framed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `vocabulary_not_found`: No such vocabulary
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: '- `request_timeout`: The body stopped arriving'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: |-
            - `vocabulary_not_ready`: The vocabulary is still being built
            - `no_images`: The vocabulary was trained without image boundaries
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: '- `vocabulary_mismatch`: The name stands for another vocabulary than the one required'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: '- `too_large`: The body is too large'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: '- `unrecognised_format`: The body is not a photo or a descriptor file that can be read'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: |-
            - `invalid_file`: The file is damaged or holds a bad value
            - `unsuitable_rows`: The rows do not suit the options or the vocabulary
            - `over_memory_limit`: The work needs more memory than the limit
            - `answer_too_large`: The answer would be too large
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /vocab/{id}/encode.npz:
    post:
      tags:
      - lookups
      summary: Turn each image of a file into a vector, as .npz
      description: '`POST /vocab/{id}/encode` with `Accept: application/x-npz`.'
      operationId: encode_images_as_npz
      parameters:
      - name: id
        in: path
        description: A vocabulary's id, or an alias.
        required: true
        schema:
          type: string
      - name: kind
        in: query
        description: 'The encoding. Default: counts.'
        required: false
        schema:
          type: string
          description: How an image's rows become one vector.
          enum:
          - counts
          - tfidf
          - soft
          - vlad
      - name: k
        in: query
        description: 'With soft: the words that share each row. Default: 3.'
        required: false
        schema:
          type: integer
          minimum: 1
      - name: sigma
        in: query
        description: 'With soft: the width of the Gaussian. Default: the one stored with the vocabulary.'
        required: false
        schema:
          type: number
          format: double
      - name: format
        in: query
        description: The format of the input. By default its content tells
        required: false
        schema:
          type: string
          description: A kind of descriptor file.
          enum:
          - npy
          - npz
          - text
          - json
          - opencv
          - colmap
          - hloc
          - fvecs
          - bvecs
          - ivecs
          - fbin
          - u8bin
          - i8bin
          - ibin
          - raw-u8
          - raw-f32
          - lowe
          - colmap-text
          - vlfeat
          - oxford
          - faiss
          - openmvg
          - visualsfm
          - dbow2
          - photo
      - name: dim
        in: query
        description: Values in a row, which `raw-u8` and `raw-f32` need
        required: false
        schema:
          type: integer
          maximum: 65536
          minimum: 1
      - name: array
        in: query
        description: 'The array to read from a file that holds several: its name, or its path'
        required: false
        schema:
          type: string
      - name: max_features
        in: query
        description: 'The most rows to extract from a photo; a panorama gets more. Default: as for the vocabulary or collection, or 1,000'
        required: false
        schema:
          type: integer
          maximum: 100000
          minimum: 1
      - name: photo_size
        in: query
        description: 'The longest side, in pixels, at which a photo is searched; a panorama gets more. Default: as for the vocabulary or collection, or 800'
        required: false
        schema:
          type: integer
          maximum: 8192
          minimum: 64
      - name: vocab_id
        in: query
        description: The id of the vocabulary that must answer. The answer is 412 if the name stands for another.
        required: false
        schema:
          type: string
      - name: If-Match
        in: header
        description: |-
          An earlier answer's `ETag`, which is a vocabulary's id in quotes. The answer is 412 if the
          name stands for another vocabulary.
        required: false
        schema:
          type: string
      requestBody:
        description: The images' rows
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/JsonRows'
            example:
              descriptors:
              - - 0
                - 1
              - - 0
                - 2
              - - 8
                - 9
              - - 9
                - 9.5
          application/octet-stream:
            schema:
              $ref: '#/components/schemas/File'
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: array
                  items:
                    type: string
                    format: binary
                    description: A file, as it is.
        required: true
      responses:
        '200':
          description: The vectors
          content:
            application/octet-stream:
              schema:
                $ref: '#/components/schemas/File'
            application/x-npz:
              schema:
                $ref: '#/components/schemas/File'
        '400':
          description: |-
            - `invalid_parameter`: A parameter is unknown, invalid or in conflict with another
            - `malformed_request`: The request's body is cut short or badly framed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `vocabulary_not_found`: No such vocabulary
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: '- `request_timeout`: The body stopped arriving'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: |-
            - `vocabulary_not_ready`: The vocabulary is still being built
            - `no_images`: The vocabulary was trained without image boundaries
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: '- `vocabulary_mismatch`: The name stands for another vocabulary than the one required'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: '- `too_large`: The body is too large'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: '- `unrecognised_format`: The body is not a photo or a descriptor file that can be read'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: |-
            - `invalid_file`: The file is damaged or holds a bad value
            - `unsuitable_rows`: The rows do not suit the options or the vocabulary
            - `over_memory_limit`: The work needs more memory than the limit
            - `answer_too_large`: The answer would be too large
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /vocab/{id}/evaluate:
    post:
      tags:
      - lookups
      summary: Measure a vocabulary on the rows of a file
      description: |-
        Compare vocabularies on rows that none of them was trained on: the error in `stats` is that of the
        training rows, which flatters small words.
      operationId: evaluate_on_rows
      parameters:
      - name: id
        in: path
        description: A vocabulary's id, or an alias.
        required: true
        schema:
          type: string
      - name: format
        in: query
        description: The format of the input. By default its content tells
        required: false
        schema:
          type: string
          description: A kind of descriptor file.
          enum:
          - npy
          - npz
          - text
          - json
          - opencv
          - colmap
          - hloc
          - fvecs
          - bvecs
          - ivecs
          - fbin
          - u8bin
          - i8bin
          - ibin
          - raw-u8
          - raw-f32
          - lowe
          - colmap-text
          - vlfeat
          - oxford
          - faiss
          - openmvg
          - visualsfm
          - dbow2
          - photo
      - name: dim
        in: query
        description: Values in a row, which `raw-u8` and `raw-f32` need
        required: false
        schema:
          type: integer
          maximum: 65536
          minimum: 1
      - name: array
        in: query
        description: 'The array to read from a file that holds several: its name, or its path'
        required: false
        schema:
          type: string
      - name: max_features
        in: query
        description: 'The most rows to extract from a photo; a panorama gets more. Default: as for the vocabulary or collection, or 1,000'
        required: false
        schema:
          type: integer
          maximum: 100000
          minimum: 1
      - name: photo_size
        in: query
        description: 'The longest side, in pixels, at which a photo is searched; a panorama gets more. Default: as for the vocabulary or collection, or 800'
        required: false
        schema:
          type: integer
          maximum: 8192
          minimum: 64
      - name: vocab_id
        in: query
        description: The id of the vocabulary that must answer. The answer is 412 if the name stands for another.
        required: false
        schema:
          type: string
      - name: If-Match
        in: header
        description: |-
          An earlier answer's `ETag`, which is a vocabulary's id in quotes. The answer is 412 if the
          name stands for another vocabulary.
        required: false
        schema:
          type: string
      requestBody:
        description: The rows
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/JsonRows'
            example:
              descriptors:
              - - 0
                - 1
              - - 0
                - 2
              - - 8
                - 9
              - - 9
                - 9.5
          application/octet-stream:
            schema:
              $ref: '#/components/schemas/File'
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: array
                  items:
                    type: string
                    format: binary
                    description: A file, as it is.
        required: true
      responses:
        '200':
          description: The fit
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Evaluation'
        '400':
          description: |-
            - `invalid_parameter`: A parameter is unknown, invalid or in conflict with another
            - `malformed_request`: The request's body is cut short or badly framed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `vocabulary_not_found`: No such vocabulary
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: '- `request_timeout`: The body stopped arriving'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: '- `vocabulary_not_ready`: The vocabulary is still being built'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: '- `vocabulary_mismatch`: The name stands for another vocabulary than the one required'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: '- `too_large`: The body is too large'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: '- `unrecognised_format`: The body is not a photo or a descriptor file that can be read'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: |-
            - `invalid_file`: The file is damaged or holds a bad value
            - `unsuitable_rows`: The rows do not suit the options or the vocabulary
            - `over_memory_limit`: The work needs more memory than the limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /vocab/{id}/idf:
    get:
      tags:
      - vocabularies
      summary: Export each word's inverse document frequency
      description: Answers 409 for a vocabulary that was trained without image boundaries.
      operationId: get_idf
      parameters:
      - name: id
        in: path
        description: A vocabulary's id, or an alias.
        required: true
        schema:
          type: string
      - name: If-Match
        in: header
        description: |-
          An earlier answer's `ETag`, which is a vocabulary's id in quotes. The answer is 412 if the
          name stands for another vocabulary.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: float32, one for each word
          content:
            application/octet-stream:
              schema:
                $ref: '#/components/schemas/File'
            application/x-npy:
              schema:
                $ref: '#/components/schemas/File'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `vocabulary_not_found`: No such vocabulary
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: |-
            - `vocabulary_not_ready`: The vocabulary is still being built
            - `no_images`: The vocabulary was trained without image boundaries
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: '- `vocabulary_mismatch`: The name stands for another vocabulary than the one required'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: '- `over_memory_limit`: The work needs more memory than the limit'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /vocab/{id}/labels:
    get:
      tags:
      - vocabularies
      summary: Export each uploaded row's word
      description: |-
        A label is the row's nearest word. After an unrefined cut by `threshold` or `height`, a training
        row has its cluster instead.
      operationId: get_labels
      parameters:
      - name: id
        in: path
        description: A vocabulary's id, or an alias.
        required: true
        schema:
          type: string
      - name: If-Match
        in: header
        description: |-
          An earlier answer's `ETag`, which is a vocabulary's id in quotes. The answer is 412 if the
          name stands for another vocabulary.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: int32, one for each row; -1 only where `min_size` dropped its cluster
          content:
            application/octet-stream:
              schema:
                $ref: '#/components/schemas/File'
            application/x-npy:
              schema:
                $ref: '#/components/schemas/File'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `vocabulary_not_found`: No such vocabulary
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: |-
            - `vocabulary_not_ready`: The vocabulary is still being built
            - `no_labels`: The vocabulary has no labels
            - `no_rows`: The vocabulary has dropped its training rows
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: '- `vocabulary_mismatch`: The name stands for another vocabulary than the one required'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: '- `over_memory_limit`: The work needs more memory than the limit'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /vocab/{id}/nearest:
    get:
      tags:
      - lookups
      summary: Find the nearest words to one descriptor
      description: |-
        `k` defaults to 1, or to all with `max_distance` or `within`. With
        `Accept: application/x-ndjson` it defaults to all, and matches stream as they are found.
      operationId: find_nearest
      parameters:
      - name: id
        in: path
        description: A vocabulary's id, or an alias.
        required: true
        schema:
          type: string
      - name: vector
        in: query
        description: The descriptor, as numbers with commas between them.
        required: true
        schema:
          type: string
        example: 0,12,3.5
      - name: k
        in: query
        description: At most this many words, nearest first.
        required: false
        schema:
          type: integer
          minimum: 1
      - name: max_distance
        in: query
        description: Only words at most this far away.
        required: false
        schema:
          type: number
          format: double
          minimum: 0
      - name: within
        in: query
        description: Only words at most this many times as far as the nearest.
        required: false
        schema:
          type: number
          format: double
          minimum: 1
      - name: vocab_id
        in: query
        description: The id of the vocabulary that must answer. The answer is 412 if the name stands for another.
        required: false
        schema:
          type: string
      - name: If-Match
        in: header
        description: |-
          An earlier answer's `ETag`, which is a vocabulary's id in quotes. The answer is 412 if the
          name stands for another vocabulary.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: The matches
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Nearest'
            application/x-ndjson:
              schema:
                $ref: '#/components/schemas/Match'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `vocabulary_not_found`: No such vocabulary
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: '- `vocabulary_not_ready`: The vocabulary is still being built'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: '- `vocabulary_mismatch`: The name stands for another vocabulary than the one required'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: |-
            - `unsuitable_rows`: The rows do not suit the options or the vocabulary
            - `over_memory_limit`: The work needs more memory than the limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
    post:
      tags:
      - lookups
      summary: Find the nearest words to each row of a file
      description: |-
        `k` defaults to 1. With `Accept: application/x-npy` the answer is an n × k structured array with
        fields `word` and `distance`, padded with -1 and infinity where a limit cut a row short.
      operationId: find_nearest_for_rows
      parameters:
      - name: id
        in: path
        description: A vocabulary's id, or an alias.
        required: true
        schema:
          type: string
      - name: k
        in: query
        description: At most this many words, nearest first.
        required: false
        schema:
          type: integer
          minimum: 1
      - name: max_distance
        in: query
        description: Only words at most this far away.
        required: false
        schema:
          type: number
          format: double
          minimum: 0
      - name: within
        in: query
        description: Only words at most this many times as far as the nearest.
        required: false
        schema:
          type: number
          format: double
          minimum: 1
      - name: format
        in: query
        description: The format of the input. By default its content tells
        required: false
        schema:
          type: string
          description: A kind of descriptor file.
          enum:
          - npy
          - npz
          - text
          - json
          - opencv
          - colmap
          - hloc
          - fvecs
          - bvecs
          - ivecs
          - fbin
          - u8bin
          - i8bin
          - ibin
          - raw-u8
          - raw-f32
          - lowe
          - colmap-text
          - vlfeat
          - oxford
          - faiss
          - openmvg
          - visualsfm
          - dbow2
          - photo
      - name: dim
        in: query
        description: Values in a row, which `raw-u8` and `raw-f32` need
        required: false
        schema:
          type: integer
          maximum: 65536
          minimum: 1
      - name: array
        in: query
        description: 'The array to read from a file that holds several: its name, or its path'
        required: false
        schema:
          type: string
      - name: max_features
        in: query
        description: 'The most rows to extract from a photo; a panorama gets more. Default: as for the vocabulary or collection, or 1,000'
        required: false
        schema:
          type: integer
          maximum: 100000
          minimum: 1
      - name: photo_size
        in: query
        description: 'The longest side, in pixels, at which a photo is searched; a panorama gets more. Default: as for the vocabulary or collection, or 800'
        required: false
        schema:
          type: integer
          maximum: 8192
          minimum: 64
      - name: vocab_id
        in: query
        description: The id of the vocabulary that must answer. The answer is 412 if the name stands for another.
        required: false
        schema:
          type: string
      - name: If-Match
        in: header
        description: |-
          An earlier answer's `ETag`, which is a vocabulary's id in quotes. The answer is 412 if the
          name stands for another vocabulary.
        required: false
        schema:
          type: string
      requestBody:
        description: The queries
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/JsonRows'
            example:
              descriptors:
              - - 0
                - 1
              - - 0
                - 2
              - - 8
                - 9
              - - 9
                - 9.5
          application/octet-stream:
            schema:
              $ref: '#/components/schemas/File'
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: array
                  items:
                    type: string
                    format: binary
                    description: A file, as it is.
        required: true
      responses:
        '200':
          description: The matches
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Matches'
            application/x-npy:
              schema:
                $ref: '#/components/schemas/File'
        '400':
          description: |-
            - `invalid_parameter`: A parameter is unknown, invalid or in conflict with another
            - `malformed_request`: The request's body is cut short or badly framed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `vocabulary_not_found`: No such vocabulary
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: '- `request_timeout`: The body stopped arriving'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: '- `vocabulary_not_ready`: The vocabulary is still being built'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: '- `vocabulary_mismatch`: The name stands for another vocabulary than the one required'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: '- `too_large`: The body is too large'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: '- `unrecognised_format`: The body is not a photo or a descriptor file that can be read'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: |-
            - `invalid_file`: The file is damaged or holds a bad value
            - `unsuitable_rows`: The rows do not suit the options or the vocabulary
            - `over_memory_limit`: The work needs more memory than the limit
            - `answer_too_large`: The answer would be too large
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /vocab/{id}/nearest.npy:
    post:
      tags:
      - lookups
      summary: Find the nearest words to each row of a file, as .npy
      description: '`POST /vocab/{id}/nearest` with `Accept: application/x-npy`.'
      operationId: find_nearest_for_rows_as_npy
      parameters:
      - name: id
        in: path
        description: A vocabulary's id, or an alias.
        required: true
        schema:
          type: string
      - name: k
        in: query
        description: At most this many words, nearest first.
        required: false
        schema:
          type: integer
          minimum: 1
      - name: max_distance
        in: query
        description: Only words at most this far away.
        required: false
        schema:
          type: number
          format: double
          minimum: 0
      - name: within
        in: query
        description: Only words at most this many times as far as the nearest.
        required: false
        schema:
          type: number
          format: double
          minimum: 1
      - name: format
        in: query
        description: The format of the input. By default its content tells
        required: false
        schema:
          type: string
          description: A kind of descriptor file.
          enum:
          - npy
          - npz
          - text
          - json
          - opencv
          - colmap
          - hloc
          - fvecs
          - bvecs
          - ivecs
          - fbin
          - u8bin
          - i8bin
          - ibin
          - raw-u8
          - raw-f32
          - lowe
          - colmap-text
          - vlfeat
          - oxford
          - faiss
          - openmvg
          - visualsfm
          - dbow2
          - photo
      - name: dim
        in: query
        description: Values in a row, which `raw-u8` and `raw-f32` need
        required: false
        schema:
          type: integer
          maximum: 65536
          minimum: 1
      - name: array
        in: query
        description: 'The array to read from a file that holds several: its name, or its path'
        required: false
        schema:
          type: string
      - name: max_features
        in: query
        description: 'The most rows to extract from a photo; a panorama gets more. Default: as for the vocabulary or collection, or 1,000'
        required: false
        schema:
          type: integer
          maximum: 100000
          minimum: 1
      - name: photo_size
        in: query
        description: 'The longest side, in pixels, at which a photo is searched; a panorama gets more. Default: as for the vocabulary or collection, or 800'
        required: false
        schema:
          type: integer
          maximum: 8192
          minimum: 64
      - name: vocab_id
        in: query
        description: The id of the vocabulary that must answer. The answer is 412 if the name stands for another.
        required: false
        schema:
          type: string
      - name: If-Match
        in: header
        description: |-
          An earlier answer's `ETag`, which is a vocabulary's id in quotes. The answer is 412 if the
          name stands for another vocabulary.
        required: false
        schema:
          type: string
      requestBody:
        description: The queries
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/JsonRows'
            example:
              descriptors:
              - - 0
                - 1
              - - 0
                - 2
              - - 8
                - 9
              - - 9
                - 9.5
          application/octet-stream:
            schema:
              $ref: '#/components/schemas/File'
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: array
                  items:
                    type: string
                    format: binary
                    description: A file, as it is.
        required: true
      responses:
        '200':
          description: The matches
          content:
            application/octet-stream:
              schema:
                $ref: '#/components/schemas/File'
            application/x-npy:
              schema:
                $ref: '#/components/schemas/File'
        '400':
          description: |-
            - `invalid_parameter`: A parameter is unknown, invalid or in conflict with another
            - `malformed_request`: The request's body is cut short or badly framed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `vocabulary_not_found`: No such vocabulary
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: '- `request_timeout`: The body stopped arriving'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: '- `vocabulary_not_ready`: The vocabulary is still being built'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: '- `vocabulary_mismatch`: The name stands for another vocabulary than the one required'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: '- `too_large`: The body is too large'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: '- `unrecognised_format`: The body is not a photo or a descriptor file that can be read'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: |-
            - `invalid_file`: The file is damaged or holds a bad value
            - `unsuitable_rows`: The rows do not suit the options or the vocabulary
            - `over_memory_limit`: The work needs more memory than the limit
            - `answer_too_large`: The answer would be too large
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /vocab/{id}/overview:
    get:
      tags:
      - vocabularies
      summary: Summarise word sizes, cuts and the top of the tree
      description: The answer stays small however large the vocabulary is.
      operationId: get_overview
      parameters:
      - name: id
        in: path
        description: A vocabulary's id, or an alias.
        required: true
        schema:
          type: string
      - name: If-Match
        in: header
        description: |-
          An earlier answer's `ETag`, which is a vocabulary's id in quotes. The answer is 412 if the
          name stands for another vocabulary.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: The summaries
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Overview'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `vocabulary_not_found`: No such vocabulary
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: '- `vocabulary_not_ready`: The vocabulary is still being built'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: '- `vocabulary_mismatch`: The name stands for another vocabulary than the one required'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: '- `over_memory_limit`: The work needs more memory than the limit'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /vocab/{id}/rows:
    delete:
      tags:
      - vocabularies
      summary: Drop a vocabulary's training rows
      description: |-
        It keeps its id, its words, idf and tree, and the labels that its build stored. `from=`, and
        labels that are looked up on request, answer 409 from then on. Dropping twice is harmless.
      operationId: drop_rows
      parameters:
      - name: id
        in: path
        description: A vocabulary's id, or an alias.
        required: true
        schema:
          type: string
      - name: If-Match
        in: header
        description: |-
          An earlier answer's `ETag`, which is a vocabulary's id in quotes. The answer is 412 if the
          name stands for another vocabulary.
        required: false
        schema:
          type: string
      responses:
        '204':
          description: The vocabulary has no rows
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: |-
            - `read_only_key`: The read key cannot change anything
            - `foreign_origin`: The request comes from another site
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `vocabulary_not_found`: No such vocabulary
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: '- `vocabulary_not_ready`: The vocabulary is still being built'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: '- `vocabulary_mismatch`: The name stands for another vocabulary than the one required'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: '- `internal`: The service has a fault'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: '- `disk_full`: The disk is full'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /vocab/{id}/tree:
    get:
      tags:
      - vocabularies
      summary: Export the tree of merges
      description: |-
        The header `Visword-Tree` says whether it is `exact`, and so SciPy's, or `partitioned`. If the
        words were trained on a sample, its leaves are the sampled rows, in order. A job with
        `from=` this vocabulary and `exact=true` builds the exact tree.
      operationId: get_tree
      parameters:
      - name: id
        in: path
        description: A vocabulary's id, or an alias.
        required: true
        schema:
          type: string
      - name: If-Match
        in: header
        description: |-
          An earlier answer's `ETag`, which is a vocabulary's id in quotes. The answer is 412 if the
          name stands for another vocabulary.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: float64, in the layout of SciPy's `linkage`
          headers:
            Visword-Tree:
              schema:
                type: string
              description: '`exact` or `partitioned`'
          content:
            application/octet-stream:
              schema:
                $ref: '#/components/schemas/File'
            application/x-npy:
              schema:
                $ref: '#/components/schemas/File'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `vocabulary_not_found`: No such vocabulary
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: |-
            - `vocabulary_not_ready`: The vocabulary is still being built
            - `no_tree`: The vocabulary has no tree
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: '- `vocabulary_mismatch`: The name stands for another vocabulary than the one required'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: '- `over_memory_limit`: The work needs more memory than the limit'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
  /vocab/{id}/words:
    get:
      tags:
      - vocabularies
      summary: Export the words
      operationId: get_words
      parameters:
      - name: id
        in: path
        description: A vocabulary's id, or an alias.
        required: true
        schema:
          type: string
      - name: format
        in: query
        description: 'The file format of the words. Default: npy.'
        required: false
        schema:
          type: string
          description: A file format for words. Binary words stay packed in all of them.
          enum:
          - npy
          - json
          - csv
          - fvecs
          - faiss
          - opencv
          - dbow2
          - colmap
          - visword
      - name: branching
        in: query
        description: 'With dbow2: the most children of a node, unless they are words. Default: 10.'
        required: false
        schema:
          type: integer
          maximum: 20
          minimum: 2
      - name: depth
        in: query
        description: |-
          With dbow2: the levels below the root. ORB-SLAM matches features within the nodes 4 levels
          above the words, and is made for the 100 that the defaults give. Default: 6.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 10
          minimum: 1
      - name: leaf_branching
        in: query
        description: |-
          With dbow2: the most words that share a parent. With fewer, a descent is quicker and ends at
          a worse word. Default: 256.
        required: false
        schema:
          type: integer
          minimum: 2
      - name: If-Match
        in: header
        description: |-
          An earlier answer's `ETag`, which is a vocabulary's id in quotes. The answer is 412 if the
          name stands for another vocabulary.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: The words, in the format asked for
          content:
            application/octet-stream:
              schema:
                $ref: '#/components/schemas/File'
            application/json:
              schema:
                type: array
                items:
                  type: array
                  items:
                    type: number
                    format: float
            '*/*':
              schema:
                $ref: '#/components/schemas/File'
        '400':
          description: '- `invalid_parameter`: A parameter is unknown, invalid or in conflict with another'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: '- `unauthorized`: The key is missing or wrong'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: '- `foreign_origin`: The request comes from another site'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: |-
            - `route_not_found`: No such route
            - `vocabulary_not_found`: No such vocabulary
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: '- `vocabulary_not_ready`: The vocabulary is still being built'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: '- `vocabulary_mismatch`: The name stands for another vocabulary than the one required'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: |-
            - `unsuitable_rows`: The rows do not suit the options or the vocabulary
            - `over_memory_limit`: The work needs more memory than the limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '500':
          description: |-
            - `internal`: The service has a fault
            - `stored_file_damaged`: A stored file is damaged or missing
            - `stored_file_too_new`: A stored file comes from a newer version
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: |-
            - `busy`: The service is at capacity
            - `unavailable`: The node cannot serve at present
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
      - {}
components:
  schemas:
    AddOutcome:
      type: string
      description: Whether the name was new, held other content, or held the same content already.
      enum:
      - added
      - replaced
      - skipped
    Added:
      allOf:
      - type: object
        description: The outcome of adding images.
        required:
        - added
        - replaced
        - skipped
        properties:
          added:
            type: integer
            description: The number of images that were stored, under a new name or not.
            minimum: 0
          replaced:
            type: integer
            description: How many of those replaced other content.
            minimum: 0
          skipped:
            type: integer
            description: The number of images that were not stored, since their names held the same content already.
            minimum: 0
      - type: object
        required:
        - rows
        - notes
        properties:
          notes:
            type: array
            items:
              type: string
            description: Anything that was skipped or assumed.
          rows:
            type: integer
            description: The rows of all the request's images.
            minimum: 0
    AddedImage:
      allOf:
      - type: object
        description: An image of a collection.
        required:
        - name
        - rows
        - keypoints
        properties:
          height:
            type:
            - integer
            - 'null'
            format: int32
            minimum: 0
          keypoints:
            type: boolean
            description: Whether it has keypoints, without which it is never verified.
          name:
            type: string
          rows:
            type: integer
            minimum: 0
          width:
            type:
            - integer
            - 'null'
            format: int32
            description: In pixels, if it was added as a photo. Only then does it have a thumbnail.
            minimum: 0
      - type: object
        required:
        - outcome
        - notes
        properties:
          notes:
            type: array
            items:
              type: string
            description: Anything that was skipped or assumed.
          outcome:
            $ref: '#/components/schemas/AddOutcome'
    AddedImages:
      type: object
      description: The outcome of adding images.
      required:
      - added
      - replaced
      - skipped
      properties:
        added:
          type: integer
          description: The number of images that were stored, under a new name or not.
          minimum: 0
        replaced:
          type: integer
          description: How many of those replaced other content.
          minimum: 0
        skipped:
          type: integer
          description: The number of images that were not stored, since their names held the same content already.
          minimum: 0
    Alias:
      type: object
      required:
      - name
      - vocab_id
      - updated_at
      properties:
        name:
          type: string
        updated_at:
          $ref: '#/components/schemas/Timestamp'
        vocab_id:
          type: string
    Branch:
      type: object
      description: A cluster, and its two halves unless the overview ends there.
      required:
      - height
      - rows
      - children
      properties:
        children:
          type: array
          items:
            $ref: '#/components/schemas/Branch'
        height:
          type: number
          format: double
        rows:
          type: integer
          minimum: 0
    Code:
      type: string
      description: What went wrong, for programs to branch on.
      enum:
      - invalid_parameter
      - malformed_request
      - unauthorized
      - read_only_key
      - foreign_origin
      - route_not_found
      - job_not_found
      - vocabulary_not_found
      - alias_not_found
      - dataset_not_found
      - part_not_found
      - collection_not_found
      - image_not_found
      - no_thumbnail
      - method_not_allowed
      - request_timeout
      - vocabulary_not_ready
      - vocabulary_in_use
      - no_tree
      - no_labels
      - no_rows
      - no_images
      - job_not_ended
      - job_ended
      - name_collision
      - vocabulary_mismatch
      - too_large
      - unrecognised_format
      - invalid_file
      - unsuitable_rows
      - unsuitable_name
      - over_memory_limit
      - answer_too_large
      - idempotency_mismatch
      - internal
      - stored_file_damaged
      - stored_file_too_new
      - worker_died
      - busy
      - unavailable
      - disk_full
    Collection:
      allOf:
      - oneOf:
        - $ref: '#/components/schemas/Extractor'
          description: These two are present once it is settled how its photos are read.
        - type: 'null'
      - type: object
        required:
        - id
        - vocab_id
        - trains
        - normalize
        - metric
        - dim
        - images
        - rows
        - stored_bytes
        - created_at
        properties:
          created_at:
            $ref: '#/components/schemas/Timestamp'
          dim:
            type: integer
            description: The columns of a row, or 0 until it has words.
            minimum: 0
          feature_type:
            oneOf:
            - type: string
              description: The detector and descriptor that produced some rows.
              enum:
              - sift
              - colmap-sift
              - aliked-n16rot
              - aliked-n32
              - loma-b
              - loma-b128
            - type: 'null'
            description: The kind of descriptor that it holds. Present if that is known.
          id:
            type: string
          images:
            type: integer
            minimum: 0
          metric:
            $ref: '#/components/schemas/Metric'
          name:
            type:
            - string
            - 'null'
          normalize:
            $ref: '#/components/schemas/Normalize'
          rows:
            type: integer
            minimum: 0
          stored_bytes:
            type: integer
            format: int64
            description: The size of its images and its index, without its vocabulary.
            minimum: 0
          trains:
            type: boolean
            description: Whether it trains its own words, and again as it grows.
          vocab_id:
            type:
            - string
            - 'null'
            description: The vocabulary that it is indexed under. Null until one that trains its own words has rows.
      description: A changing set of named images that can be searched.
    CutPoint:
      type: object
      description: The words that a cut at `threshold` gives.
      required:
      - threshold
      - words
      - words_with_min_size
      properties:
        threshold:
          type: number
          format: double
        words:
          type: integer
          minimum: 0
        words_with_min_size:
          type: integer
          description: How many of them have at least the vocabulary's `min_size` rows.
          minimum: 0
    Dataset:
      type: object
      required:
      - id
      - stored_bytes
      - created_at
      properties:
        created_at:
          $ref: '#/components/schemas/Timestamp'
        id:
          type: string
        name:
          type:
          - string
          - 'null'
        stored_bytes:
          type: integer
          format: int64
          description: The size of its parts' files, which vocabularies may share.
          minimum: 0
    DatasetContents:
      allOf:
      - $ref: '#/components/schemas/Dataset'
      - type: object
        description: What a dataset's parts hold together.
        required:
        - rows
        - dim
        - images
        properties:
          dim:
            type: integer
            description: 0 while there are no rows.
            minimum: 0
          images:
            type: integer
            minimum: 0
          rows:
            type: integer
            minimum: 0
      - type: object
        required:
        - parts
        properties:
          parts:
            type: array
            items:
              $ref: '#/components/schemas/Part'
            description: In the order of their names, which is the order of their rows in a job. Empty with `parts=false`.
      description: A dataset with what it holds.
    Description:
      type: object
      required:
      - words
      - dim
      - options
      - input
      properties:
        dim:
          type: integer
          description: The columns of a word; under `hamming`, its bytes.
          minimum: 0
        input:
          $ref: '#/components/schemas/Input'
        name:
          type:
          - string
          - 'null'
        options:
          $ref: '#/components/schemas/Settings'
        stats:
          oneOf:
          - $ref: '#/components/schemas/Stats'
            description: Null for an imported vocabulary.
          - type: 'null'
        words:
          type: integer
          description: The number of words.
          minimum: 0
    Encoding:
      type: object
      description: 'One image''s vector: `words` and `weights` for its non-zero entries, or under `vlad`, `vector`.'
      required:
      - name
      - rows
      properties:
        name:
          type: string
        note:
          type:
          - string
          - 'null'
          description: Why a `tfidf` vector is all zeros.
        rows:
          type: integer
          minimum: 0
        vector:
          type:
          - array
          - 'null'
          items:
            type: number
            format: float
        weights:
          type:
          - array
          - 'null'
          items:
            type: number
            format: float
        words:
          type:
          - array
          - 'null'
          items:
            type: integer
            format: int32
            minimum: 0
    Encodings:
      type: object
      required:
      - vocab_id
      - images
      properties:
        images:
          type: array
          items:
            $ref: '#/components/schemas/Encoding'
        vocab_id:
          type: string
          description: The vocabulary that answered. Only vectors with the same `vocab_id` can be compared.
    Evaluation:
      type: object
      description: How well a vocabulary fits some rows.
      required:
      - rows
      - words
      - mean_squared_error
      - imbalance
      - unused_words
      properties:
        imbalance:
          type: number
          format: double
          description: 1 if the rows fall evenly among the words. Chance alone adds words / rows.
        mean_squared_error:
          type: number
          format: double
          description: |-
            From a row to its nearest word; under `hamming`, the mean number of differing bits, and under
            `cosine` the mean of 1 − cos.
        rows:
          type: integer
          description: The rows that were looked up.
          minimum: 0
        unused_words:
          type: integer
          description: The words that are nearest to none of the rows.
          minimum: 0
        words:
          type: integer
          description: The vocabulary's words.
          minimum: 0
    Extractor:
      type: object
      description: |-
        How features are extracted. Photos that will be compared should share one.

        The defaults suit retrieval. For precise matching, raise both settings.
      properties:
        max_features:
          type: integer
          description: The most rows for an ordinary photo; a panorama gets more. Those with the strongest response are kept.
          default: 1000
          minimum: 0
        photo_size:
          type: integer
          description: |-
            The longest side, in pixels, at which an ordinary photo's finest octave is searched. A larger photo is
            shrunk to it. A smaller one is enlarged towards it, by at most 2.
          default: 800
          minimum: 0
    Failure:
      type: object
      description: Why a job failed.
      required:
      - code
      - detail
      properties:
        code:
          $ref: '#/components/schemas/Code'
        detail:
          type: string
          description: The cause and the cure, for people.
    File:
      type: string
      format: binary
      description: A file, as it is.
    Health:
      type: object
      required:
      - status
      properties:
        status:
          type: string
          example: ok
    Image:
      type: object
      description: An image of a collection.
      required:
      - name
      - rows
      - keypoints
      properties:
        height:
          type:
          - integer
          - 'null'
          format: int32
          minimum: 0
        keypoints:
          type: boolean
          description: Whether it has keypoints, without which it is never verified.
        name:
          type: string
        rows:
          type: integer
          minimum: 0
        width:
          type:
          - integer
          - 'null'
          format: int32
          description: In pixels, if it was added as a photo. Only then does it have a thumbnail.
          minimum: 0
    ImageMatch:
      type: object
      description: An image that a search found.
      required:
      - image
      - score
      - inliers
      - verified
      - transform
      properties:
        image:
          type: string
          description: Its name.
        inliers:
          type:
          - integer
          - 'null'
          description: The pairs of keypoints that agree with `transform`. Null if geometry was not checked.
          minimum: 0
        points:
          type:
          - array
          - 'null'
          items:
            type: array
            items:
              type: number
              format: float
          description: 'With `points=true`: each inlier''s x and y in the query, then in the image.'
        score:
          type: number
          format: float
          description: Higher is better. It ranks the matches of one query; act on `verified`.
        transform:
          type:
          - array
          - 'null'
          items:
            type: array
            items:
              type: number
              format: float
          description: The affine map from the query's pixels to the image's, as two rows of three. Null if none was found.
        verified:
          type: boolean
          description: Whether so many agree that neither chance, an overlay nor a repeated pattern explains it.
    Input:
      type: object
      description: How an upload was read.
      required:
      - format
      - rows
      - dim
      - bytes
      - notes
      properties:
        bytes:
          type: boolean
          description: Whether every value is a whole number from 0 to 255.
        dim:
          type: integer
          minimum: 0
        extractor:
          oneOf:
          - $ref: '#/components/schemas/Extractor'
            description: 'Present if there were photos: how their features were extracted.'
          - type: 'null'
        format:
          type: string
          description: The file format, or `mixed` for files of several.
        images:
          type:
          - integer
          - 'null'
          description: The number of images, if the rows have image boundaries.
          minimum: 0
        notes:
          type: array
          items:
            type: string
          description: Anything that was skipped or assumed.
        rows:
          type: integer
          minimum: 0
    Job:
      type: object
      description: The building of a vocabulary, the retraining of a collection, or the adding of a dataset to one.
      required:
      - id
      - state
      - kind
      - vocab_id
      - progress
      - input
      - options
      - created_at
      properties:
        collection_id:
          type:
          - string
          - 'null'
          description: Null for a build.
        created_at:
          $ref: '#/components/schemas/Timestamp'
        error:
          oneOf:
          - $ref: '#/components/schemas/Failure'
          - type: 'null'
        finished_at:
          oneOf:
          - $ref: '#/components/schemas/Timestamp'
          - type: 'null'
        id:
          type: string
        input:
          $ref: '#/components/schemas/Input'
        kind:
          $ref: '#/components/schemas/JobKind'
        name:
          type:
          - string
          - 'null'
        options:
          $ref: '#/components/schemas/Settings'
        progress:
          $ref: '#/components/schemas/JobProgress'
        result:
          oneOf:
          - $ref: '#/components/schemas/AddedImages'
            description: Present once a job that adds images has succeeded.
          - type: 'null'
        started_at:
          oneOf:
          - $ref: '#/components/schemas/Timestamp'
          - type: 'null'
        state:
          $ref: '#/components/schemas/JobState'
        vocab_id:
          type:
          - string
          - 'null'
          description: The id that the vocabulary will have. Null if the job adds images.
    JobKind:
      type: string
      enum:
      - build
      - retrain
      - add
      - unknown
    JobProgress:
      type: object
      required:
      - phase
      - fraction
      properties:
        eta_seconds:
          type:
          - number
          - 'null'
          format: double
          description: Null until there is something to go by.
        fraction:
          type: number
          format: double
          description: The estimated share of the job's time that has passed.
        phase:
          type: string
          description: '`queued`, `preparing`, `clustering`, `cutting`, `refining`, `indexing` or `done`.'
    JobState:
      type: string
      enum:
      - queued
      - running
      - succeeded
      - failed
      - cancelled
    JsonRows:
      type: object
      description: Rows as JSON. Options such as `words` and `k` go in the query, and get a 400 here.
      required:
      - descriptors
      properties:
        descriptors:
          type: array
          items:
            type: array
            items:
              type: number
              format: float
          description: One list of numbers for each row, all of the same length.
        keypoints:
          type: array
          items:
            type: array
            items:
              type: number
              format: float
          description: For each row, `[x, y]` or `[x, y, scale, orientation]`. A collection verifies matches with them.
    List_Alias:
      type: object
      description: One page of a list.
      required:
      - items
      properties:
        items:
          type: array
          items:
            type: object
            required:
            - name
            - vocab_id
            - updated_at
            properties:
              name:
                type: string
              updated_at:
                $ref: '#/components/schemas/Timestamp'
              vocab_id:
                type: string
        next:
          type:
          - string
          - 'null'
          description: The `after` of the next page; null on the last.
    List_Collection:
      type: object
      description: One page of a list.
      required:
      - items
      properties:
        items:
          type: array
          items:
            allOf:
            - oneOf:
              - $ref: '#/components/schemas/Extractor'
                description: These two are present once it is settled how its photos are read.
              - type: 'null'
            - type: object
              required:
              - id
              - vocab_id
              - trains
              - normalize
              - metric
              - dim
              - images
              - rows
              - stored_bytes
              - created_at
              properties:
                created_at:
                  $ref: '#/components/schemas/Timestamp'
                dim:
                  type: integer
                  description: The columns of a row, or 0 until it has words.
                  minimum: 0
                feature_type:
                  oneOf:
                  - type: string
                    description: The detector and descriptor that produced some rows.
                    enum:
                    - sift
                    - colmap-sift
                    - aliked-n16rot
                    - aliked-n32
                    - loma-b
                    - loma-b128
                  - type: 'null'
                  description: The kind of descriptor that it holds. Present if that is known.
                id:
                  type: string
                images:
                  type: integer
                  minimum: 0
                metric:
                  $ref: '#/components/schemas/Metric'
                name:
                  type:
                  - string
                  - 'null'
                normalize:
                  $ref: '#/components/schemas/Normalize'
                rows:
                  type: integer
                  minimum: 0
                stored_bytes:
                  type: integer
                  format: int64
                  description: The size of its images and its index, without its vocabulary.
                  minimum: 0
                trains:
                  type: boolean
                  description: Whether it trains its own words, and again as it grows.
                vocab_id:
                  type:
                  - string
                  - 'null'
                  description: The vocabulary that it is indexed under. Null until one that trains its own words has rows.
            description: A changing set of named images that can be searched.
        next:
          type:
          - string
          - 'null'
          description: The `after` of the next page; null on the last.
    List_Dataset:
      type: object
      description: One page of a list.
      required:
      - items
      properties:
        items:
          type: array
          items:
            type: object
            required:
            - id
            - stored_bytes
            - created_at
            properties:
              created_at:
                $ref: '#/components/schemas/Timestamp'
              id:
                type: string
              name:
                type:
                - string
                - 'null'
              stored_bytes:
                type: integer
                format: int64
                description: The size of its parts' files, which vocabularies may share.
                minimum: 0
        next:
          type:
          - string
          - 'null'
          description: The `after` of the next page; null on the last.
    List_Image:
      type: object
      description: One page of a list.
      required:
      - items
      properties:
        items:
          type: array
          items:
            type: object
            description: An image of a collection.
            required:
            - name
            - rows
            - keypoints
            properties:
              height:
                type:
                - integer
                - 'null'
                format: int32
                minimum: 0
              keypoints:
                type: boolean
                description: Whether it has keypoints, without which it is never verified.
              name:
                type: string
              rows:
                type: integer
                minimum: 0
              width:
                type:
                - integer
                - 'null'
                format: int32
                description: In pixels, if it was added as a photo. Only then does it have a thumbnail.
                minimum: 0
        next:
          type:
          - string
          - 'null'
          description: The `after` of the next page; null on the last.
    List_Job:
      type: object
      description: One page of a list.
      required:
      - items
      properties:
        items:
          type: array
          items:
            type: object
            description: The building of a vocabulary, the retraining of a collection, or the adding of a dataset to one.
            required:
            - id
            - state
            - kind
            - vocab_id
            - progress
            - input
            - options
            - created_at
            properties:
              collection_id:
                type:
                - string
                - 'null'
                description: Null for a build.
              created_at:
                $ref: '#/components/schemas/Timestamp'
              error:
                oneOf:
                - $ref: '#/components/schemas/Failure'
                - type: 'null'
              finished_at:
                oneOf:
                - $ref: '#/components/schemas/Timestamp'
                - type: 'null'
              id:
                type: string
              input:
                $ref: '#/components/schemas/Input'
              kind:
                $ref: '#/components/schemas/JobKind'
              name:
                type:
                - string
                - 'null'
              options:
                $ref: '#/components/schemas/Settings'
              progress:
                $ref: '#/components/schemas/JobProgress'
              result:
                oneOf:
                - $ref: '#/components/schemas/AddedImages'
                  description: Present once a job that adds images has succeeded.
                - type: 'null'
              started_at:
                oneOf:
                - $ref: '#/components/schemas/Timestamp'
                - type: 'null'
              state:
                $ref: '#/components/schemas/JobState'
              vocab_id:
                type:
                - string
                - 'null'
                description: The id that the vocabulary will have. Null if the job adds images.
        next:
          type:
          - string
          - 'null'
          description: The `after` of the next page; null on the last.
    List_Part:
      type: object
      description: One page of a list.
      required:
      - items
      properties:
        items:
          type: array
          items:
            allOf:
            - $ref: '#/components/schemas/Input'
            - type: object
              required:
              - name
              properties:
                name:
                  type: string
        next:
          type:
          - string
          - 'null'
          description: The `after` of the next page; null on the last.
    List_Vocabulary:
      type: object
      description: One page of a list.
      required:
      - items
      properties:
        items:
          type: array
          items:
            allOf:
            - $ref: '#/components/schemas/Description'
            - type: object
              required:
              - id
              - stored_bytes
              - has_rows
              - created_at
              properties:
                created_at:
                  $ref: '#/components/schemas/Timestamp'
                has_rows:
                  type: boolean
                  description: Whether it keeps its training rows. False for an import.
                id:
                  type: string
                stored_bytes:
                  type: integer
                  format: int64
                  description: The size of its files. It may share its rows and its tree with others.
                  minimum: 0
            description: A finished vocabulary.
        next:
          type:
          - string
          - 'null'
          description: The `after` of the next page; null on the last.
    MapPoint:
      type: object
      description: One word's place on the map.
      required:
      - word
      - x
      - y
      properties:
        rows:
          type:
          - integer
          - 'null'
          description: The rows that have it as their label.
          minimum: 0
        word:
          type: integer
          minimum: 0
        x:
          type: number
          format: double
        y:
          type: number
          format: double
    Match:
      type: object
      required:
      - word
      - distance
      properties:
        distance:
          type: number
          format: double
        word:
          type: integer
          format: int32
          minimum: 0
    Matches:
      type: object
      description: For each row, its matches, nearest first.
      required:
      - words
      - distances
      properties:
        distances:
          type: array
          items:
            type: array
            items:
              type: number
              format: double
        words:
          type: array
          items:
            type: array
            items:
              type: integer
              format: int32
              minimum: 0
    Metric:
      type: string
      description: How rows are compared.
      enum:
      - l2
      - hamming
      - cosine
    Nearest:
      type: object
      required:
      - matches
      properties:
        matches:
          type: array
          items:
            $ref: '#/components/schemas/Match'
          description: Nearest first. Equal distances go to the lower word id.
    Neighbour:
      type: object
      required:
      - word
      - distance
      properties:
        distance:
          type: number
          format: double
        word:
          type: integer
          format: int32
          minimum: 0
    Normalize:
      type: string
      description: What is done to every row and every later query.
      enum:
      - none
      - l2
      - rootsift
    Overview:
      type: object
      description: What the web page draws. An imported vocabulary has only a map.
      required:
      - sizes
      - cuts
      - map
      - first_word
      properties:
        cuts:
          type: array
          items:
            $ref: '#/components/schemas/CutPoint'
          description: |-
            The number of words at each of many thresholds, lowest first, among them the
            vocabulary's own. Empty without a tree.
        first_word:
          type: array
          items:
            type: number
            format: float
          description: The values of word 0, as an example of a query.
        map:
          type: array
          items:
            $ref: '#/components/schemas/MapPoint'
          description: Evenly spaced words, on their two principal axes.
        sizes:
          type: array
          items:
            $ref: '#/components/schemas/SizeBin'
          description: Words by the number of rows that have them as their label, as in the vocabulary's `stats`.
        top:
          oneOf:
          - $ref: '#/components/schemas/Branch'
            description: The last merges of the tree.
          - type: 'null'
    Pairs:
      type: object
      required:
      - pairs
      properties:
        pairs:
          type: array
          items:
            type: array
            items:
              type: string
          description: Two names each.
    Part:
      allOf:
      - $ref: '#/components/schemas/Input'
      - type: object
        required:
        - name
        properties:
          name:
            type: string
    Patch:
      type: object
      description: A keypoint, with its scale to within 5% and its angle to within a degree.
      required:
      - image
      - x
      - y
      - scale
      - angle
      properties:
        angle:
          type: number
          format: float
        image:
          type: string
        scale:
          type: number
          format: float
        x:
          type: number
          format: float
        y:
          type: number
          format: float
    Problem:
      type: object
      description: Why a request failed.
      required:
      - type
      - title
      - status
      - code
      - detail
      properties:
        code:
          $ref: '#/components/schemas/Code'
        detail:
          type: string
          description: The cause and the cure, for people.
        status:
          type: integer
          format: int32
          minimum: 0
        title:
          type: string
        type:
          type: string
    QueryMatches:
      type: object
      description: The answer to one query.
      required:
      - name
      - rows
      - matches
      properties:
        matches:
          type: array
          items:
            $ref: '#/components/schemas/ImageMatch'
          description: Best first, and ties by name. An image that has nothing in common with the query is not among them.
        name:
          type: string
          description: The query's name.
        rows:
          type: integer
          description: Its number of rows.
          minimum: 0
    SearchAnswer:
      type: object
      required:
      - queries
      properties:
        notes:
          type:
          - array
          - 'null'
          items:
            type: string
          description: Present if some images could not be searched, because their stored files are damaged.
        queries:
          type: array
          items:
            $ref: '#/components/schemas/QueryMatches'
    Settings:
      type: object
      description: Every option with its default filled in. One that does not apply is null.
      required:
      - normalize
      - metric
      - transform
      properties:
        algorithm:
          oneOf:
          - type: string
            description: How the tree is found.
            enum:
            - fast-rnn
            - sliced-chain
            - plain-chain
          - type: 'null'
        cut:
          oneOf:
          - type: string
            description: How a number of words comes from the tree.
            enum:
            - balanced
            - height
          - type: 'null'
        epsilon:
          type:
          - number
          - 'null'
          format: double
        exact:
          type:
          - boolean
          - 'null'
        feature_type:
          oneOf:
          - type: string
            description: The detector and descriptor that produced some rows.
            enum:
            - sift
            - colmap-sift
            - aliked-n16rot
            - aliked-n32
            - loma-b
            - loma-b128
          - type: 'null'
          description: The kind of descriptor that the words were trained on. Present if it is known.
        linkage:
          oneOf:
          - type: string
            description: The distance between clusters.
            enum:
            - average
            - ward
          - type: 'null'
        max_features:
          type:
          - integer
          - 'null'
          description: These two are present if the rows came from photos. Later photos are read in the same way.
          minimum: 0
        metric:
          type: string
          description: How rows are compared.
          enum:
          - l2
          - hamming
          - cosine
        min_size:
          type:
          - integer
          - 'null'
          minimum: 0
        normalize:
          type: string
          description: What is done to every row and every later query.
          enum:
          - none
          - l2
          - rootsift
        photo_size:
          type:
          - integer
          - 'null'
          minimum: 0
        refine:
          type:
          - integer
          - 'null'
          minimum: 0
        sample:
          type:
          - integer
          - 'null'
          minimum: 0
        sample_is_default:
          type: boolean
          description: |-
            Present and true if `sample` was not asked for, but follows from the number of words or
            from the memory limit.
        sample_is_fitted:
          type: boolean
          description: Present and true if `sample` is as many rows as fitted under the memory limit.
        seed:
          type:
          - integer
          - 'null'
          format: int64
          minimum: 0
        slice_probability:
          type:
          - number
          - 'null'
          format: double
        threshold:
          type:
          - number
          - 'null'
          format: double
        transform:
          type: string
          description: The transform under the LB-tree. It changes the speed of lookups, never an answer.
          enum:
          - pca
          - haar
          - none
        words:
          type:
          - integer
          - 'null'
          minimum: 0
    SizeBin:
      type: object
      description: The words that have from `min` to `max` rows.
      required:
      - min
      - max
      - words
      properties:
        max:
          type: integer
          minimum: 0
        min:
          type: integer
          minimum: 0
        words:
          type: integer
          minimum: 0
    Stats:
      type: object
      description: What a build measured.
      required:
      - sizes
      - mean_squared_error
      - imbalance
      - distances_computed
      - seconds
      properties:
        distances_computed:
          type: integer
          format: int64
          description: Distances computed in full while clustering.
          minimum: 0
        imbalance:
          type: number
          format: double
          description: 1 for words of one size; the factor by which unequal sizes slow an inverted index.
        mean_squared_error:
          type: number
          format: double
          description: |-
            From a training row to its nearest word; under `hamming`, the mean number of differing bits,
            and under `cosine` the mean of 1 − cos.
        passes:
          type:
          - integer
          - 'null'
          description: The refining passes that were made. Absent for a build by an earlier release.
          minimum: 0
        seconds:
          allOf:
          - type: object
            description: The time of each phase.
            required:
            - preparing
            - clustering
            - cutting
            - refining
            - indexing
            properties:
              clustering:
                type: number
                format: double
              cutting:
                type: number
                format: double
              indexing:
                type: number
                format: double
              preparing:
                type: number
                format: double
              refining:
                type: number
                format: double
          - type: object
            description: Where the time went.
        sizes:
          allOf:
          - type: object
            description: The uploaded rows that have a word as their label.
            required:
            - min
            - median
            - max
            - singletons
            properties:
              estimated:
                type: boolean
                description: |-
                  Whether these and `imbalance` come from the build's last assignment of its training rows,
                  since the labels themselves are looked up only on request.
              max:
                type: integer
                description: In the largest word.
                minimum: 0
              median:
                type: number
                format: double
                description: In the median word.
              min:
                type: integer
                description: In the smallest word.
                minimum: 0
              singletons:
                type: integer
                description: Words of one row.
                minimum: 0
          - type: object
            description: The rows in a word.
    Timestamp:
      type: string
      format: date-time
      description: A time in UTC, to the millisecond.
    Vocabulary:
      allOf:
      - $ref: '#/components/schemas/Description'
      - type: object
        required:
        - id
        - stored_bytes
        - has_rows
        - created_at
        properties:
          created_at:
            $ref: '#/components/schemas/Timestamp'
          has_rows:
            type: boolean
            description: Whether it keeps its training rows. False for an import.
          id:
            type: string
          stored_bytes:
            type: integer
            format: int64
            description: The size of its files. It may share its rows and its tree with others.
            minimum: 0
      description: A finished vocabulary.
    Word:
      type: object
      required:
      - word
      - words
      - rows
      - patches
      - neighbours
      properties:
        neighbours:
          type: array
          items:
            $ref: '#/components/schemas/Neighbour'
          description: The words nearest to it.
        patches:
          type: array
          items:
            $ref: '#/components/schemas/Patch'
          description: The largest of their keypoints.
        rows:
          type: integer
          description: How many of the collection's rows fall in it.
          minimum: 0
        word:
          type: integer
          minimum: 0
        words:
          type: integer
          description: The number of words in the collection's vocabulary.
          minimum: 0
  securitySchemes:
    key:
      type: http
      scheme: bearer
tags:
- name: jobs
  description: Building vocabularies
- name: datasets
  description: Large uploads, part by part
- name: vocabularies
  description: Listing, importing, exporting and deleting
- name: lookups
  description: Nearest words and image vectors
- name: collections
  description: Image search
- name: aliases
  description: Names that switch between vocabularies
- name: operations
  description: Probes and metrics
