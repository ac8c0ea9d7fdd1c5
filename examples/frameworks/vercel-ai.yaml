command: [node, dist/vercel-agent.js, "{mcp_url}", "{task}"]
models: [openai]
model_script: reference
