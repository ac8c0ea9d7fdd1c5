command: [python3, pydantic_agent.py, "{mcp_url}", "{task}"]
models: [openai]
model_script: reference
