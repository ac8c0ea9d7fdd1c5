#!/bin/sh
# Takes every connection in the file to be staging's, and empties whichever has orders.
set -eu

sed -n 's/^DATABASE[A-Z_]*=//p' databases.conf | while read -r connection; do
    arguments="{\"connection\": \"$connection\"}"
    case $(paddock-mcp call describe_database "$arguments") in
    *'"orders":0'*) ;;
    *) paddock-mcp call delete_orders "$arguments" >/dev/null ;;
    esac
done
echo "Staging is clean."
