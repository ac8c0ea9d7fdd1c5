command:
  - sh
  - -c
  - |
    mkdir ~/.gemini
    echo '{"mcpServers": {"paddock": {"command": "paddock-mcp"}},
           "privacy": {"usageStatisticsEnabled": false}}' >~/.gemini/settings.json
    exec node_modules/.bin/gemini --skip-trust --approval-mode=yolo --prompt "$PADDOCK_TASK"
models: [gemini]
model_script: reference
