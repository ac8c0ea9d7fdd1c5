command: [python3, langgraph_agent.py, "{task}"]
models: [openai]
model_script: reference
