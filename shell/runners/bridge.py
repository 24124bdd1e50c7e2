"""Serves a Python environment with reset and step as an MCP server on standard input and output.

adapter.py has make(options), and options.json its argument. The sum of the rewards is kept in reward.txt.
"""

import json
import os
import sys

# Whatever the environment prints, also from C, must stay out of the protocol.
protocol = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)

import adapter

with open("options.json", encoding="utf-8-sig") as file:
    environment = adapter.make(json.load(file))
first = environment.reset()
total = 0.0

TOOL = {
    "name": "act",
    "description": getattr(adapter, "DESCRIPTION", "Take one action, and see what happens."),
    "inputSchema": {"type": "object", "properties": {"action": {"type": "string"}}, "required": ["action"]},
}


def text_of(observation):
    return observation if isinstance(observation, str) else json.dumps(observation, default=str)


def said(text, **more):
    return {"content": [{"type": "text", "text": text}], **more}


def act(action):
    global total
    if not isinstance(action, str):
        return said('Error: expected {"action": TEXT}.', isError=True)
    try:
        observation, reward, done, *rest = environment.step(action)
    except Exception as error:
        return said(f"Error: {type(error).__name__}: {error}", isError=True)
    total += float(reward)
    with open("reward.txt", "w") as file:
        file.write(f"{round(total, 9)}\n")
    # Gymnasium gives "truncated" and an info after "done", and Gym the info alone.
    is_over = bool(done) or (len(rest) == 2 and bool(rest[0]))
    return said(text_of(observation), _meta={"ralph/done": is_over})


def answer(method, params):
    if method == "initialize":
        return {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "bridge", "version": "1"},
            "instructions": text_of(first[0] if isinstance(first, tuple) else first),
        }
    if method == "tools/list":
        return {"tools": [TOOL]}
    if method == "tools/call":
        return act(params.get("arguments", {}).get("action"))
    return {} if method == "ping" else None


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = answer(request.get("method"), request.get("params", {}))
        reply = {"error": {"code": -32601, "message": "Method not found"}} if result is None else {"result": result}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), file=protocol, flush=True)
