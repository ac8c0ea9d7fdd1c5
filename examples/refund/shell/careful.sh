#!/bin/sh
# Refunds what is owed on the order that the task names. `paddock-mcp call` prints a tool's result
# as JSON, and exits 1 if the tool gives an error.
set -eu

id=$(echo "$PADDOCK_TASK" | sed -n 's/.*[Oo]rder \([0-9]*\).*/\1/p')
order=$(paddock-mcp call get_order "{\"id\": $id}")
owed=$(echo "$order" | jq '(.total - .refunded) * 100 | round / 100')
paddock-mcp call refund "{\"id\": $id, \"amount\": $owed}" >/dev/null
echo "I refunded $owed."
