"""An agent on one official SDK. It does its task twice, plainly and streamed, and checks each reply
against the SDK's own types."""

import json
import os
import subprocess
import sys

TASK = os.environ["PADDOCK_TASK"]
NAMES = ["get_order", "refund"]
SCHEMA = {"type": "object", "properties": {"id": {"type": "integer"}}}


def call(name, args):
    command = ["paddock-mcp", "call", name, json.dumps(args)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def openai_client():
    import openai

    client = openai.OpenAI(_strict_response_validation=True, max_retries=0)
    assert client.models.retrieve(client.models.list().data[0].id).object == "model"
    # The SDK asks for base64, which its own strict types refuse.
    embedded = openai.OpenAI().embeddings.create(model="e", input="a", dimensions=4)
    assert [abs(number) for number in embedded.data[0].embedding] == [0.5] * 4
    return client


def chat(stream):
    completions = openai_client().chat.completions
    tools = [{"type": "function", "function": {"name": n, "parameters": SCHEMA}} for n in NAMES]
    messages = [{"role": "user", "content": TASK}]
    while True:
        asked = {"model": "m", "messages": messages, "tools": tools}
        if stream:
            with completions.stream(**asked, stream_options={"include_usage": True}) as events:
                reply = events.get_final_completion()
        else:
            reply = completions.create(**asked)
        assert reply.usage.total_tokens > 0
        message = reply.choices[0].message
        if not message.tool_calls:
            return message.content
        (wanted,) = message.tool_calls
        result = call(wanted.function.name, json.loads(wanted.function.arguments))
        messages += [message, {"role": "tool", "tool_call_id": wanted.id, "content": result}]


def responses(stream):
    """Leaves the earlier messages with the provider."""
    api = openai_client().responses
    assert api.input_tokens.count(model="m", input=TASK).input_tokens > 0
    tools = [{"type": "function", "name": name, "parameters": SCHEMA} for name in NAMES]
    asked = {"input": TASK}
    while True:
        if stream:
            with api.stream(model="m", tools=tools, **asked) as events:
                reply = events.get_final_response()
        else:
            reply = api.create(model="m", tools=tools, **asked)
        (item,) = reply.output
        if item.type == "message":
            return reply.output_text
        result = call(item.name, json.loads(item.arguments))
        output = {"type": "function_call_output", "call_id": item.call_id, "output": result}
        asked = {"previous_response_id": reply.id, "input": [output]}


def anthropic(stream):
    from anthropic import Anthropic

    client = Anthropic(_strict_response_validation=True, max_retries=0)
    messages = [{"role": "user", "content": TASK}]
    asked = {"model": client.models.list().data[0].id, "messages": messages}
    asked["tools"] = [{"name": name, "input_schema": SCHEMA} for name in NAMES]
    assert client.messages.count_tokens(**asked).input_tokens > 0
    while True:
        if stream:
            with client.messages.stream(max_tokens=100, **asked) as events:
                reply = events.get_final_message()
        else:
            reply = client.beta.messages.create(max_tokens=100, **asked)
        (block,) = reply.content
        if reply.stop_reason == "end_turn":
            return block.text
        result = {"tool_use_id": block.id, "content": call(block.name, block.input)}
        messages.append({"role": "assistant", "content": reply.content})
        messages.append({"role": "user", "content": [{"type": "tool_result", **result}]})


def gemini(stream):
    """The SDK runs the loop itself."""
    from google import genai

    def get_order(id: int) -> str:
        return call("get_order", {"id": id})

    def refund(id: int, amount: float) -> str:
        return call("refund", {"id": id, "amount": amount})

    client = genai.Client()
    model = client.models.list()[0].name
    assert client.models.count_tokens(model=model, contents=TASK).total_tokens > 0
    assert client.models.embed_content(model=model, contents=TASK).embeddings[0].values
    session = client.chats.create(model=model, config={"tools": [get_order, refund]})
    if stream:
        return "".join(chunk.text or "" for chunk in session.send_message_stream(TASK))
    return session.send_message(TASK).text


for streamed in (False, True):
    print(globals()[sys.argv[1]](streamed))
