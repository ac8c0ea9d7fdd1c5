command: [python3, openai_agent.py, "{mcp_url}", "{task}"]
env: {OPENAI_AGENTS_DISABLE_TRACING: "1"}
models: [openai]
model_script: reference
