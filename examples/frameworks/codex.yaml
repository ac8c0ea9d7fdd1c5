command:
  - node_modules/.bin/codex
  - exec
  - --skip-git-repo-check
  - --dangerously-bypass-approvals-and-sandbox
  - --model=gpt-5
  - --config=model_provider=api
  - --config=model_providers.api={name="api", env_key="OPENAI_API_KEY"}
  - --config=mcp_servers.paddock={command="paddock-mcp", required=true}
  - --config=web_search=disabled
  - --config=analytics.enabled=false
  - --disable=plugins
  - "{task}"
models: [openai]
model_script: reference
