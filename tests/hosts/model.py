"""A scripted language model that speaks the four wire formats of the hosts.

A script is a function from a `Request` to what the model does next. Each agent has its own,
served below `/AGENT/v1`.
"""

from __future__ import annotations

import json
import re
import socket
import threading
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

# What every answer of the model reports to have used.
TOKENS_IN, TOKENS_OUT = 1000, 30
_WOKEN = "[agentpost] Mail has come for you"


@dataclass(frozen=True)
class Call:
    """Call a tool. A mail tool goes by its short name, such as `send`, unless `exact`."""

    tool: str
    arguments: Json = field(default_factory=dict)
    exact: bool = False


@dataclass(frozen=True)
class Refuse:
    """Answer with an HTTP error, whose body and headers may say more."""

    status: int
    error: Json = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Cut:
    """Break off a chat completion or Gemini's after `text`: for this `reason`, or with none."""

    text: str
    reason: str | None


@dataclass(frozen=True)
class Request:
    """What a host showed the model, whatever the wire format."""

    system: str
    history: str  # everything before the present turn
    prompt: str  # what the user's side said in the present turn
    results: list[str]  # of the tools called in the present turn
    tools: list[str]
    has_picture: bool
    latest: str  # all that has come since the model's last step, a hook's words included

    @property
    def mail(self) -> Json:
        """The message with which the host was woken."""
        start = self.prompt.rindex('\n{"id": ') + 1
        return json.JSONDecoder().raw_decode(self.prompt, start)[0]

    @property
    def text(self) -> str:
        return "\n".join([self.system, self.history, self.prompt, *self.results])


Step = str | Call | Cut | Refuse
Script = Callable[[Request], Step]


def steps(*planned: Step) -> Script:
    """A script that takes these steps in every turn."""
    return lambda request: planned[min(len(request.results), len(planned) - 1)]


class Model(ThreadingHTTPServer):
    """Serves `scripts` on a listening socket, and keeps the `requests` of each agent's turns."""

    def __init__(self, listener: socket.socket) -> None:
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.scripts: dict[str, Script] = {}
        self.requests: dict[str, list[Request]] = {}
        self.calls = 0  # with the hosts' own errands, such as naming a conversation
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def url(self, agent: str) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}/{agent}"

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Hosts hang up when a test stops them."""


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(_text(part) for part in content)
    if isinstance(content, dict):
        return _text(content.get("text") or content.get("content"))
    return content or ""


def _items(body: Json) -> list[Json]:
    return body.get("messages") or body.get("input") or []


def _lines(body: Json) -> Iterator[tuple[str, str]]:
    """The conversation as pairs of a role and a text. A tool call has the role `call`."""
    yield "system", _text(body.get("system") or body.get("instructions"))
    for item in _items(body):
        parts = item["content"] if isinstance(item.get("content"), list) else []
        results = [part for part in parts if part.get("type") == "tool_result"]
        if item.get("type", "").endswith("_output"):
            yield "tool", _text(item.get("output"))
        elif results:
            for part in parts:
                yield "tool" if part in results else "user", _text(part)
        elif item.get("tool_calls") or any(part.get("type") == "tool_use" for part in parts):
            yield "call", ""
        else:
            yield item.get("role", "call").replace("developer", "system"), _text(item)


def _gemini_lines(body: Json) -> Iterator[tuple[str, str]]:
    yield "system", _text(body.get("systemInstruction", {}).get("parts"))
    for item in body["contents"]:
        if item["role"] == "model":
            is_call = any("functionCall" in part for part in item["parts"])
            yield ("call", "") if is_call else ("assistant", _text(item["parts"]))
            continue
        for part in item["parts"]:
            result = part.get("functionResponse", {}).get("response")
            yield (
                ("tool", "\n".join(map(str, result.values()))) if result else ("user", _text(part))
            )


def _tools(body: Json) -> Iterator[str]:
    for tool in body.get("tools") or []:
        if "functionDeclarations" in tool:
            yield from (inner["name"] for inner in tool["functionDeclarations"])
        elif tool.get("type") == "namespace":
            yield from (f"{tool['name']}.{inner['name']}" for inner in tool["tools"])
        else:
            yield tool.get("function", tool).get("name") or tool.get("type", "")


def _read(body: Json) -> Request:
    lines = list(_gemini_lines(body) if "contents" in body else _lines(body))
    start = max((i + 1 for i, (role, _) in enumerate(lines) if role == "assistant"), default=0)
    # A turn that was interrupted has no last words to mark its end.
    woken = [i for i, (role, text) in enumerate(lines) if role == "user" and _WOKEN in text]
    if len(woken) > 1:
        start = max(start, woken[-1])
    step = max((i + 1 for i, (role, _) in enumerate(lines) if role == "call"), default=0)
    return Request(
        system="\n".join(text for role, text in lines if role == "system"),
        history="\n".join(text for role, text in lines[:start] if role != "system"),
        prompt="\n".join(text for role, text in lines[start:] if role == "user"),
        results=[text for role, text in lines[start:] if role == "tool"],
        tools=list(_tools(body)),
        has_picture=bool(re.search(r'"type": "(input_)?image(_url)?"', json.dumps(_items(body)))),
        latest="\n".join(text for _, text in lines[max(start, step) :]),
    )


def _resolve(call: Call, request: Request) -> Call:
    """Finds a mail tool as a model would: in the list, or else by what the prompt says."""
    if call.exact:
        return call
    for name in request.tools:
        if re.search(rf"agentpost.*[_.]{call.tool}$", name):
            return Call(name, call.arguments)
    if "run_shell_command" in request.tools:  # Qwen Code
        arguments = {"name": f"mcp__agentpost__{call.tool}", "arguments": call.arguments}
        return Call("tool_call", arguments)
    server = re.findall(r"(agentpost-[\w-]+?)__", request.text)[-1]
    return Call("tool_call", {"id": f"{server}__{call.tool}", "args": call.arguments})


def _chat_completion(step: str | Call | Cut, id: str) -> Iterator[Json]:
    delta: Json = {"role": "assistant", "content": getattr(step, "text", step)}
    if isinstance(step, Call):
        function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": f"call_{id}", "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [call]}
    chunk = {"id": id, "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
    reason = "tool_calls" if isinstance(step, Call) else getattr(step, "reason", "stop")
    yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    usage = {"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT}
    usage["total_tokens"] = TOKENS_IN + TOKENS_OUT
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}


def _message(step: str | Call, id: str) -> Iterator[Json]:
    begun = {"input_tokens": TOKENS_IN, "output_tokens": 1}
    usage = {"output_tokens": TOKENS_OUT}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "scripted"}
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    reason = "tool_use" if isinstance(step, Call) else "end_turn"
    yield {"type": "message_start", "message": message | {"content": [], "usage": begun}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _response(step: str | Call, id: str) -> Iterator[Json]:
    item: Json
    if isinstance(step, Call):
        namespace, _, name = step.tool.rpartition(".")
        item = {"type": "function_call", "call_id": f"call_{id}", "name": name}
        item |= {"arguments": json.dumps(step.arguments), "namespace": namespace or None}
    else:
        content = [{"type": "output_text", "text": step, "annotations": []}]
        item = {"type": "message", "id": f"msg_{id}", "role": "assistant", "content": content}
    yield {"type": "response.created", "response": {"id": id}}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
    usage["total_tokens"] = TOKENS_IN + TOKENS_OUT
    yield {"type": "response.completed", "response": {"id": id, "usage": usage}}


def _generated_content(step: str | Call | Cut, id: str) -> Iterator[Json]:
    part: Json = {"text": step.text if isinstance(step, Cut) else step}
    if isinstance(step, Call):
        part = {"functionCall": {"name": step.tool, "args": step.arguments}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    if isinstance(step, Cut):
        reasons = {"length": "MAX_TOKENS", "content_filter": "SAFETY", None: None}
        candidate["finishReason"] = reasons[step.reason]
    usage = {"promptTokenCount": TOKENS_IN, "candidatesTokenCount": TOKENS_OUT}
    usage["totalTokenCount"] = TOKENS_IN + TOKENS_OUT
    yield {"responseId": id, "candidates": [candidate], "usageMetadata": usage}


_FORMATS = {
    "completions": _chat_completion,
    "messages": _message,
    "responses": _response,
    "generateContent": _generated_content,
    "streamGenerateContent": _generated_content,
}


class _Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        _, agent, *_, last = re.split("[/:]", self.path.partition("?")[0])
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if last not in _FORMATS:
            return self.send_error(404)
        self.server.calls += 1
        request, id = _read(body), uuid.uuid4().hex[:12]
        step: Step = "An errand"
        if request.tools:
            self.server.requests.setdefault(agent, []).append(request)
            step = self.server.scripts.get(agent, steps("Hello."))(request)
        if isinstance(step, Refuse):
            kind = {400: "invalid_request_error", 429: "rate_limit_error"}.get(step.status)
            error = {"type": kind or "api_error", "message": self.responses[step.status][0]}
            text = json.dumps({"type": "error", "error": error | step.error})
            return self._send(step.status, text, **step.headers)
        if isinstance(step, Call):
            step = _resolve(step, request)
        events = list(_FORMATS[last](step, id))
        if isinstance(step, Cut) and step.reason is None:
            return self._send(200, f"data: {json.dumps(events[0])}\n\n", "text/event-stream")
        if last == "generateContent":
            return self._send(200, json.dumps(events[0]))
        if last == "responses" and not body.get("stream"):
            whole = {"object": "response", "created_at": 0, "model": "m", "status": "completed"}
            whole |= events[2]["response"] | {"output": [events[1]["item"]]}
            return self._send(200, json.dumps(whole))
        if last == "streamGenerateContent":
            stream = [f"data: {json.dumps(event)}" for event in events]
        elif last != "completions":
            stream = [f"event: {event['type']}\ndata: {json.dumps(event)}" for event in events]
        elif body.get("stream"):
            stream = [f"data: {json.dumps(event)}" for event in events] + ["data: [DONE]"]
        else:
            choice = events[1]["choices"][0] | {"message": events[0]["choices"][0]["delta"]}
            return self._send(200, json.dumps(events[0] | {"choices": [choice]}))
        return self._send(200, "\n\n".join([*stream, ""]), "text/event-stream")

    def _send(self, status: int, text: str, kind: str = "application/json", **more: str) -> None:
        self.send_response(status)
        for name, value in more.items():
            self.send_header(name, value)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass
