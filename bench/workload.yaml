# The workload: ten calls to a stateful tool, and one check.
task: Add 1 to the counter, ten times.

state:
  sql: CREATE TABLE counter (total INTEGER)
  tables:
    counter: [{total: 0}]

tools:
  add:
    description: Add to the counter.
    effect: write
    input: {amount: integer}
    mock:
      run: UPDATE counter SET total = total + :amount
      row: SELECT total FROM counter

goals:
  - {state: SELECT total FROM counter, is: 10}
