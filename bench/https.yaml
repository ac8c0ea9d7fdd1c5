# One mocked URL, for timing. The client checks each reply, and answers with its median.
task: Look up order 7, again and again.

state:
  sql: CREATE TABLE orders (id INTEGER PRIMARY KEY, status TEXT)
  tables:
    orders: [{id: 7, status: delivered}]

tools:
  get_order:
    effect: read
    input: {id: integer}
    http: GET https://api.shop.example/v1/orders/{id}
    mock: {row: "SELECT * FROM orders WHERE id = :id"}

goals:
  - calls: get_order
