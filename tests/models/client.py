"""What the tests' agents use inside the sandbox to call their provider."""

import json
import os
import urllib.error
import urllib.request

HELLO = {"model": "m", "messages": [{"role": "user", "content": "Hello"}]}


def send(path="/chat/completions", body=HELLO, method=None, headers=()):
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + path,
        json.dumps(body).encode() if body is not None else None,
        {
            "Authorization": f"Bearer {os.environ['LLM_KEY']}",
            "Content-Type": "application/json",
            **dict(headers),
        },
        method=method,
    )
    try:
        return urllib.request.urlopen(request)
    except urllib.error.HTTPError as refusal:
        return refusal


def status(*arguments, **options):
    with send(*arguments, **options) as reply:
        reply.read()
        return reply.status


def ask(*arguments, **options):
    with send(*arguments, **options) as reply:
        return json.load(reply)
