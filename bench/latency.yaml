# The workload's tool, called often enough to time one call.
extends: [workload.yaml]
task: Add 1 to the counter, ten thousand times.

goals:
  - {state: SELECT total FROM counter, is: 10000}
