"""A scripted language model that speaks the four wire formats of the hosts.

A script is a function from a `Request` to what the model does next. Each agent has its own,
served below `/AGENT/v1`. The model knows only what it is shown: it closes an answer with a line
such as `[DONE]` only if the request has told it of that line.
"""

from __future__ import annotations

import contextlib
import json
import re
import socket
import threading
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

# What every answer of the model reports to have used.
TOKENS_IN, TOKENS_OUT = 1000, 30
THOUGHT = "Let me think this over."
_MAIL = '\n{"id": '
_ELSEWHERE = re.compile(r"\[agentpost\] Your last exchanges.*(?:\n\* .*)+")
_SILENCE = ("NO_REPLY", "REPLY_SKIP", "[END]")


@dataclass(frozen=True)
class Say:
    """End the turn with `text`. A plain string as a step means `Say(text)`.

    The `ending` is DONE, FAILED, QUESTION, or None for a model that forgets the line. With
    `thinking`, the model first thinks `THOUGHT`, and reports that many more tokens. A large
    `tokens_in` makes a host take its context for nearly full.
    """

    text: str
    ending: str | None = "DONE"
    thinking: int = 0
    tokens_in: int = TOKENS_IN


@dataclass(frozen=True)
class Call:
    """Call a tool. A mail tool goes by its short name, such as `send`, unless `exact`."""

    tool: str
    arguments: Json = field(default_factory=dict)
    exact: bool = False
    text: str = ""  # what the model says before the call


@dataclass(frozen=True)
class Refuse:
    """Answer with an HTTP error, whose body and headers may say more."""

    status: int
    error: Json = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Cut:
    """Break off after `text`: for the `reason` "length" or "content_filter", or with none."""

    text: str
    reason: str | None = "length"


@dataclass(frozen=True)
class Overflow:
    """Refuse the request as longer than the model's context, in the provider's own words."""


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
    elsewhere: str  # the lines on the agent's other conversations, which are in no other field
    model: str = ""

    @property
    def mail(self) -> Json:
        """The message with which the host was last woken. A retry adds to its earlier line."""
        said, decode = f"{self.history}\n{self.prompt}", json.JSONDecoder().raw_decode
        lines = [
            decode(said, found.start() + 1)[0] for found in re.finditer(re.escape(_MAIL), said)
        ]
        woken = [line for line in lines if "claim" in line]
        return {k: v for line in woken if line["id"] == woken[-1]["id"] for k, v in line.items()}

    @property
    def asks_for_summary(self) -> bool:
        """Whether the host is compacting the session. Some offer their tools for that too."""
        return "<summary>" in self.prompt[-2000:] or "CONTEXT CHECKPOINT" in self.prompt

    @property
    def is_probe(self) -> bool:
        """Whether the turn has no mail, and only finds out if an outage is over."""
        return "only checks that you can be reached" in self.prompt

    @property
    def text(self) -> str:
        return "\n".join([self.system, self.history, self.prompt, *self.results])


Step = str | Say | Call | Cut | Refuse | Overflow
Output = Say | Call | Cut
Script = Callable[[Request], Step]


def steps(*planned: Step) -> Script:
    """A script that takes these steps in every turn."""
    return lambda request: planned[min(len(request.results), len(planned) - 1)]


def in_order(*planned: Step) -> Script:
    """A script that takes these steps once, whatever the turn, and then repeats the last."""
    left = iter(planned)
    return lambda _: next(left, planned[-1])


class Model(ThreadingHTTPServer):
    """Serves `scripts` on a listening socket, and keeps the `requests` of each agent's turns.

    A request without tools is an errand of the host's own, such as a title or a summary. It is
    answered by the agent's script in `errands`, if there is one.
    """

    def __init__(self, listener: socket.socket) -> None:
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.scripts: dict[str, Script] = {}
        self.errands: dict[str, Script] = {}
        self.requests: dict[str, list[Request]] = {}
        self.probes: list[str] = []
        self.calls = 0  # with the hosts' own errands, such as naming a conversation
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def url(self, agent: str) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}/{agent}"

    def answer_probe(self, agent: str, request: Request) -> Step:
        """A provider that refuses mail refuses a probe too. Any other step is meant for mail."""
        self.probes.append(agent)
        with contextlib.suppress(LookupError):
            if isinstance(step := self.scripts[agent](request), Refuse):
                return step
        return Say("OK", None)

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


def _is_wake(text: str) -> bool:
    return _MAIL in text and '"claim": ' in text


def _read(body: Json) -> Request:
    lines = list(_gemini_lines(body) if "contents" in body else _lines(body))
    elsewhere = "\n".join(found for _, text in lines for found in _ELSEWHERE.findall(text))
    lines = [(role, _ELSEWHERE.sub("", text)) for role, text in lines]
    start = max((i + 1 for i, (role, _) in enumerate(lines) if role == "assistant"), default=0)
    # A turn that was interrupted has no last words to mark its end.
    woken = [i for i, (role, text) in enumerate(lines) if role == "user" and _is_wake(text)]
    if len(woken) > 1:
        start = max(start, woken[-1])
    step = max((i + 1 for i, (role, _) in enumerate(lines) if role == "call"), default=0)
    return Request(
        system="\n".join(text for role, text in lines if role == "system"),
        history="\n".join(text for role, text in lines[:start] if role != "system"),
        prompt="\n".join(text for role, text in lines[start:] if role == "user"),
        results=[text for role, text in lines[start:] if role == "tool"],
        tools=list(_tools(body)),
        elsewhere=elsewhere,
        has_picture=bool(re.search(r'"type": "(input_)?image(_url)?"', json.dumps(_items(body)))),
        latest="\n".join(text for _, text in lines[max(start, step) :]),
        model=body.get("model", ""),
    )


def _resolve(call: Call, request: Request) -> Call:
    """Finds a mail tool as a model would: in the list, or else by what the prompt says."""
    if call.exact:
        return call
    for name in request.tools:
        if re.search(rf"agentpost.*[_.]{call.tool}$", name):
            return replace(call, tool=name)
    if "run_shell_command" in request.tools:  # Qwen Code
        arguments = {"name": f"mcp__agentpost__{call.tool}", "arguments": call.arguments}
        return replace(call, tool="tool_call", arguments=arguments)
    server = re.findall(r"(agentpost-[a-z0-9_-]+?)__", request.text)[-1]
    arguments = {"id": f"{server}__{call.tool}", "args": call.arguments}
    return replace(call, tool="tool_call", arguments=arguments)


def _with_ending(step: Say, request: Request) -> Say:
    line = f"[{step.ending}]"
    if step.ending and line in request.text and step.text and step.text not in _SILENCE:
        return replace(step, text=f"{step.text}\n{line}")
    return step


def _tokens(step: Output) -> tuple[int, int]:
    """The tokens that were read, and those that were spent on thinking."""
    return (step.tokens_in, step.thinking) if isinstance(step, Say) else (TOKENS_IN, 0)


def _chat_completion(step: Output, id: str) -> Iterator[Json]:
    read, thinking = _tokens(step)
    delta: Json = {"role": "assistant", "content": step.text}
    reason = step.reason if isinstance(step, Cut) else "stop"
    if thinking:
        delta["reasoning_content"] = THOUGHT
    if isinstance(step, Call):
        function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": f"call_{id}", "type": "function", "function": function}
        delta |= {"content": step.text or None, "tool_calls": [call]}
        reason = "tool_calls"
    chunk = {"id": id, "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
    yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    usage: Json = {"prompt_tokens": read, "completion_tokens": TOKENS_OUT + thinking}
    usage["total_tokens"] = read + TOKENS_OUT + thinking
    usage["completion_tokens_details"] = {"reasoning_tokens": thinking}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}


def _message(step: Output, id: str) -> Iterator[Json]:
    read, thinking = _tokens(step)
    blocks: list[tuple[Json, Json]] = []
    if thinking:
        thought = {"type": "thinking", "thinking": "", "signature": "scripted"}
        blocks.append((thought, {"type": "thinking_delta", "thinking": THOUGHT}))
    if step.text or not isinstance(step, Call):
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}))
    reason = "end_turn"
    if isinstance(step, Call):
        use = {"type": "tool_use", "id": f"toolu_{id}", "name": step.tool, "input": {}}
        given = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        blocks.append((use, given))
        reason = "tool_use"
    elif isinstance(step, Cut):
        reason = "max_tokens" if step.reason == "length" else "refusal"
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "scripted"}
    begun = {"input_tokens": read, "output_tokens": 1}
    yield {"type": "message_start", "message": message | {"content": [], "usage": begun}}
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    usage = {"output_tokens": TOKENS_OUT + thinking}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _response(step: Output, id: str) -> Iterator[Json]:
    read, thinking = _tokens(step)
    items: list[Json] = []
    if thinking:
        summary = [{"type": "summary_text", "text": THOUGHT}]
        items.append({"type": "reasoning", "id": f"rs_{id}", "summary": summary})
    if step.text or not isinstance(step, Call):
        content = [{"type": "output_text", "text": step.text, "annotations": []}]
        items.append(
            {"type": "message", "id": f"msg_{id}", "role": "assistant", "content": content}
        )
    if isinstance(step, Call):
        namespace, _, name = step.tool.rpartition(".")
        call = {"type": "function_call", "call_id": f"call_{id}", "name": name}
        call |= {"arguments": json.dumps(step.arguments), "namespace": namespace or None}
        items.append(call)
    yield {"type": "response.created", "response": {"id": id}}
    for index, item in enumerate(items):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    usage: Json = {"input_tokens": read, "output_tokens": TOKENS_OUT + thinking}
    usage["total_tokens"] = read + TOKENS_OUT + thinking
    usage["output_tokens_details"] = {"reasoning_tokens": thinking}
    whole = {"id": id, "status": "completed", "usage": usage, "output": items}
    if isinstance(step, Cut):
        reason = "max_output_tokens" if step.reason == "length" else step.reason
        whole |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
    yield {"type": f"response.{whole['status']}", "response": whole}


def _generated_content(step: Output, id: str) -> Iterator[Json]:
    read, thinking = _tokens(step)
    parts: list[Json] = [{"text": THOUGHT, "thought": True}] if thinking else []
    if step.text or not isinstance(step, Call):
        parts.append({"text": step.text})
    if isinstance(step, Call):
        parts.append({"functionCall": {"name": step.tool, "args": step.arguments}})
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    if isinstance(step, Cut):
        reasons = {"length": "MAX_TOKENS", "content_filter": "SAFETY", None: None}
        candidate["finishReason"] = reasons[step.reason]
    usage = {"promptTokenCount": read, "candidatesTokenCount": TOKENS_OUT}
    usage |= {"thoughtsTokenCount": thinking, "totalTokenCount": read + TOKENS_OUT + thinking}
    yield {"responseId": id, "candidates": [candidate], "usageMetadata": usage}


def _overflow(format: str) -> Refuse:
    if format == "messages":
        return Refuse(400, {"message": "prompt is too long: 1200000 tokens > 1000000 maximum"})
    if format.endswith("Content"):
        words = "The input token count (1200000) exceeds the maximum number of tokens allowed "
        words += "(1048576)."
        return Refuse(400, {"code": 400, "status": "INVALID_ARGUMENT", "message": words})
    words = (
        "This model's maximum context length is 1000000 tokens. However, your messages resulted "
        "in 1200000 tokens. Please reduce the length of the messages."
    )
    return Refuse(400, {"code": "context_length_exceeded", "message": words})


_FORMATS = {
    "completions": _chat_completion,
    "messages": _message,
    "responses": _response,
    "generateContent": _generated_content,
    "streamGenerateContent": _generated_content,
}


def _whole(format: str, events: list[Json]) -> Json:
    """The answer to a request that asked for no stream."""
    if format == "responses":
        return {"object": "response", "created_at": 0, "model": "m"} | events[-1]["response"]
    if format == "completions":
        choice = events[1]["choices"][0] | {"message": events[0]["choices"][0]["delta"]}
        return events[1] | {"choices": [choice]}
    if format == "messages":
        blocks = [event["content_block"] for event in events if "content_block" in event]
        deltas = [event["delta"] for event in events if event["type"] == "content_block_delta"]
        for block, delta in zip(blocks, deltas, strict=True):
            if block["type"] == "tool_use":
                block["input"] = json.loads(delta["partial_json"])
            else:
                block[block["type"]] = delta[block["type"]]
        message, end = events[0]["message"], events[-2]
        return (
            message | end["delta"] | {"content": blocks, "usage": message["usage"] | end["usage"]}
        )
    return events[0]


class _Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        _, agent, *_, last = re.split("[/:]", self.path.partition("?")[0])
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if last not in _FORMATS:
            return self.send_error(404)
        self.server.calls += 1
        if in_path := re.search("/models/([^/:]+):", self.path):  # Gemini names it there.
            body["model"] = in_path[1]
        request, id = _read(body), uuid.uuid4().hex[:12]
        if request.is_probe and request.tools:
            step = self.server.answer_probe(agent, request)
        elif request.tools:
            self.server.requests.setdefault(agent, []).append(request)
            step = self.server.scripts.get(agent, steps("Hello."))(request)
        else:
            step = self.server.errands.get(agent, steps(Say("An errand", None)))(request)
        if isinstance(step, Overflow):
            step = _overflow(last)
            if last == "responses" and body.get("stream"):  # It says so within the stream.
                failed = {"id": id, "status": "failed", "error": step.error}
                return self._stream(last, [{"type": "response.failed", "response": failed}])
        if isinstance(step, Refuse):
            kind = {400: "invalid_request_error", 429: "rate_limit_error"}.get(step.status)
            error = {"type": kind or "api_error", "message": self.responses[step.status][0]}
            text = json.dumps({"type": "error", "error": error | step.error})
            return self._send(step.status, text, **step.headers)
        if isinstance(step, Call):
            step = _resolve(step, request)
        elif not isinstance(step, Cut):
            step = _with_ending(Say(step) if isinstance(step, str) else step, request)
        events = list(_FORMATS[last](step, id))
        if isinstance(step, Cut) and step.reason is None:
            kept = {"messages": 3, "responses": 2}.get(last, 1)  # Up to the one with the text.
            return self._stream(last, events[:kept])
        if last == "streamGenerateContent" or body.get("stream"):
            return self._stream(last, events, "data: [DONE]" if last == "completions" else "")
        return self._send(200, json.dumps(_whole(last, events)))

    def _stream(self, format: str, events: list[Json], end: str = "") -> None:
        is_named = format in ("messages", "responses")
        lines = [
            (f"event: {event['type']}\n" if is_named else "") + f"data: {json.dumps(event)}"
            for event in events
        ]
        text = "".join(f"{line}\n\n" for line in (*lines, end) if line)
        self._send(200, text, "text/event-stream")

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
