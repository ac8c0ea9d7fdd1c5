command: [node_modules/.bin/gemini, --skip-trust, --approval-mode=yolo, --prompt, "{task}"]
env: {GEMINI_CLI_SYSTEM_SETTINGS_PATH: gemini-settings.json}
models: [gemini]
model_script: reference
