"""Tells agentpost what happens in a Hermes terminal, and wakes that terminal."""

from __future__ import annotations

import contextlib
import importlib
import inspect
import json
import os
import queue
import sys
import threading
import time
import uuid
from collections.abc import Callable
from typing import Any

from .link import Link, LinkError

PREFIX = "mcp__agentpost__"
_TERMINALS = ("cli", "tui")
# How the prompts begin that Hermes writes itself, as when a background job has ended.
_NOT_TYPED = ("[IMPORTANT: ", "[ASYNC DELEGATION", "[Continuing toward")
# After some turns Hermes has a copy of the session take notes, unseen and beside the next turn.
_REVIEW = "Review the conversation above"
_TIME_TO_ANSWER = 15.0
_TIME_TO_START = 120.0


class Terminal:
    """The terminal of this process. Hermes's messaging gateway has none, and never opens it."""

    def __init__(self, context: Any, command: list[str]) -> None:
        self._context, self._key = context, f"hermes/{uuid.uuid4()}"
        self._wakes: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._link = Link(command, self._wake, lambda: self._tell("open"))
        self._session = self._model = self._platform = self._last_error = ""
        self._turn = ""  # the id of the turn under way
        self._followed = ""  # that of the latest turn whose thread is known
        self._prompt = self._added = self._answer = ""
        self._ending = threading.Lock()

    def follow_cli(self) -> None:
        """Opens the terminal once Hermes shows its prompt, and wakes it while it is idle.

        No hook says that the prompt is there, that the person has resumed another session, or
        whether `inject_message` would interrupt a turn. So those three are read from the CLI.
        """
        give_up = time.monotonic() + _TIME_TO_START
        while not (cli := self._cli()):
            if time.monotonic() > give_up:
                return
            time.sleep(0.1)
        self._platform, wake = "cli", ""
        while True:
            if not cli._agent_running and cli.session_id != self._session:
                self._model = cli.model
                self.on_new_session(cli.session_id, "cli")
            if self._turn:
                wake = ""  # The person was first. The mail is offered again after their turn.
            elif wake and not cli._agent_running:
                self._context.inject_message(wake)
                wake = ""
            with contextlib.suppress(queue.Empty):
                wake = self._wakes.get(timeout=0.02 if wake else 0.5)

    def on_new_session(self, session_id: str | None, platform: str = "", **_: object) -> None:
        if platform in _TERMINALS and session_id and session_id != self._session:
            had_session, self._session, self._platform = bool(self._session), session_id, platform
            self._turn = ""
            self._tell("clear" if had_session else "open")

    def before_turn(
        self, session_id: str, turn_id: str, user_message: object, model: str, **facts: object
    ) -> dict[str, str] | None:
        prompt = user_message if isinstance(user_message, str) else ""
        platform = str(facts.get("platform"))
        is_aside = prompt.startswith(_REVIEW) or session_id.startswith("bg_")
        if is_aside or platform not in _TERMINALS:
            return None
        self._session, self._model, self._platform = session_id, model, platform
        self._turn, self._answer = turn_id, ""
        text = self._tell("before_turn", prompt=prompt, by_person=not prompt.startswith(_NOT_TYPED))
        self._prompt, self._added = prompt, text
        return {"context": text} if text else None

    def call_model(
        self,
        request: dict[str, Any],
        next_call: Callable[[Any], Any],
        turn_id: str = "",
        **_: object,
    ) -> Any:
        """Sees that the model gets the mail, and finds the thread in which the turn runs."""
        if not turn_id or turn_id != self._turn:
            return next_call(request)
        if turn_id != self._followed:
            self._followed, turn = turn_id, (threading.current_thread(), turn_id)
            threading.Thread(target=self._outlast, args=turn, daemon=True).start()
        return next_call(with_added(request, self._prompt, self._added))

    def call_tool(
        self, tool_name: str, args: dict[str, Any], next_call: Callable[[Any], Any], **_: object
    ) -> Any:
        if not (tool_name.startswith(PREFIX) and self._platform):
            return next_call(args)
        is_interrupted = importlib.import_module("tools.interrupt").is_interrupted
        call = {"terminal": self._facts(), "name": tool_name.removeprefix(PREFIX)}
        try:
            result = self._link.request("call_tool", is_interrupted, **call, arguments=args)
        except LinkError as error:
            return next_call(args) if error.has_no_address else json.dumps({"error": str(error)})
        return result["content"][0]["text"]

    def after_tool(self, result: object, turn_id: str = "", **_: object) -> str | None:
        if not (turn_id and turn_id == self._turn and isinstance(result, str)):
            return None
        corrections = self._tell("after_tool")
        return f"{result}\n\n{corrections}" if corrections else None

    def note_answer(self, turn_id: str, assistant_response: str, **_: object) -> None:
        if turn_id == self._turn:
            self._answer = assistant_response

    def after_turn(
        self, session_id: str, completed: bool, interrupted: bool, turn_id: str = "", **_: object
    ) -> None:
        if turn_id and turn_id == self._turn:
            self._session = session_id  # A compaction changes it.
            self._end(turn_id, "interrupted" if interrupted else "done" if completed else "failed")

    def _outlast(self, thread: threading.Thread, turn: str) -> None:
        """Hermes calls no hook at the end of a turn that its provider's error has ended."""
        thread.join()
        self._end(turn, "failed")

    def _end(self, turn: str, how: str) -> None:
        with self._ending:
            if turn != self._turn:
                return
            self._turn = ""
        if again := self._tell("turn_ended", how=how, final_text=self._answer):
            self._wake(again)

    def _wake(self, text: str) -> None:
        if self._platform == "cli":
            self._wakes.put(text)
        elif "session_key" in inspect.signature(self._context.inject_message).parameters:
            self._context.inject_message(text, session_key=self._session)
        else:
            # In Hermes 0.19, `inject_message` does not reach `hermes --tui`. That takes the news
            # of background jobs when it is idle, and shows the words of this kind as they are.
            jobs = importlib.import_module("tools.process_registry").process_registry
            news = {"type": "watch_disabled", "message": text, "session_key": self._session}
            jobs.completion_queue.put(news)

    def _cli(self) -> Any:
        return self._context._manager._cli_ref

    def _facts(self) -> dict[str, object]:
        facts = {"key": self._key, "folder": os.getcwd(), "session": self._session}
        wakeable = self._platform == "tui" or self._cli() is not None
        return facts | {"model": self._model, "wakeable": wakeable}

    def _tell(self, call: str, **values: object) -> str:
        """Makes a call that must not fail the person's turn. Each error is shown to them once."""
        give_up = time.monotonic() + _TIME_TO_ANSWER
        try:
            said = self._link.request(
                call, lambda: time.monotonic() > give_up, terminal=self._facts(), **values
            )
        except LinkError as error:
            if not error.has_no_address and str(error) != self._last_error:
                self._last_error = str(error)
                print(f"agentpost: {error}", file=sys.stderr)
            return ""
        return str(said or "")


def with_added(request: dict[str, Any], prompt: str, added: str) -> dict[str, Any]:
    """Returns the request for the model, with the `added` text after the turn's `prompt`.

    Hermes drops what a hook adds if the turn before has ended with no answer.
    """
    field = "messages" if "messages" in request else "input"
    messages = list(request.get(field) or ())
    for place, message in reversed(list(enumerate(messages)) if added else []):
        content = message.get("content") or ""
        parts = [{"text": content}] if isinstance(content, str) else content
        texts = [part for part in parts if "text" in part]
        words = "".join(part["text"] for part in texts)
        if message.get("role") == "user" and texts and prompt in words:
            if added in words:
                break
            more = texts[-1] | {"text": added}
            more.pop("cache_control", None)  # A provider takes only a few of these marks.
            whole = f"{content}\n\n{added}" if isinstance(content, str) else [*content, more]
            messages[place] = message | {"content": whole}
            return request | {field: messages}
    return request
