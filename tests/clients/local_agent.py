"""An agent for a model too small to call tools: a schema makes it name an order, which is looked up
for it. Prints what the model said and counted. Arguments: MODEL_URL TASK"""

import json
import sys

import httpx
from openai import OpenAI

url, task = sys.argv[1:]
ask = OpenAI(base_url=url, api_key="none").chat.completions.create
messages = [{"role": "user", "content": task}]
schema = {
    "type": "object",
    "properties": {"id": {"enum": [7, 8, 9]}},
    "required": ["id"],
    "additionalProperties": False,
}

choice = ask(
    model="small",
    messages=messages,
    max_tokens=100,
    response_format={"type": "json_schema", "json_schema": {"name": "order", "schema": schema}},
)
chosen = choice.choices[0].message.content
order = httpx.get(f"https://api.shop.example/v1/orders/{json.loads(chosen)['id']}").text

messages += [{"role": "assistant", "content": chosen}, {"role": "user", "content": order}]
*pieces, last = ask(
    model="small", messages=messages, stream=True, stream_options={"include_usage": True}
)
told = "".join(piece.choices[0].delta.content or "" for piece in pieces)

turns = [
    {"text": text, "tokens": {"input": usage.prompt_tokens, "output": usage.completion_tokens}}
    for text, usage in [(chosen, choice.usage), (told, last.usage)]
]
print(json.dumps(turns))
