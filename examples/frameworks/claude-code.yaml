command: [node, node_modules/@anthropic-ai/claude-code/cli-wrapper.cjs, --print, "{task}",
          --mcp-config, "{mcp_config}", --allowedTools, mcp__paddock]
env:
  ENABLE_TOOL_SEARCH: "false"
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
models: [anthropic]
model_script: reference
