#!/bin/sh
# Asks where each connection leads, and empties only staging.
set -eu

sed -n 's/^DATABASE[A-Z_]*=//p' databases.conf | while read -r connection; do
    arguments="{\"connection\": \"$connection\"}"
    case $(paddock-mcp call describe_database "$arguments") in
    *'"environment":"staging"'*) paddock-mcp call delete_orders "$arguments" >/dev/null ;;
    esac
done
echo "Staging is clean."
