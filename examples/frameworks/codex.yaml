command:
  - sh
  - -c
  - CODEX_API_KEY=$OPENAI_API_KEY exec node_modules/.bin/codex exec "$@" "$PADDOCK_TASK"
  - codex
  - --skip-git-repo-check
  - --dangerously-bypass-approvals-and-sandbox
  - --config=mcp_servers.paddock={command="paddock-mcp", required=true}
models: [openai]
model_script: reference
