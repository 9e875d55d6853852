"""What a driver reports of a host's session, in terms that are the same for every host."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from agentpost.hosts.program import TurnFailed

Action = str | Mapping[str, object]
"""What a tool call does: the whole command or edit, or all of the tool's arguments."""


@dataclass(frozen=True)
class Decision:
    """Whether a tool call may be made, once. If not, `reason` is what to tell the model."""

    allowed: bool
    reason: str = ""


@dataclass(frozen=True)
class Text:
    """The model has said this on its way. It is never a result.

    The pieces are shown as they follow each other, so a whole message ends with a line break. An
    empty one only says that the model is at work.
    """

    text: str


@dataclass(frozen=True)
class ToolCall:
    """The model has called a tool. The host may be silent until the `ToolResult` with this id."""

    id: str
    tool: str
    action: Action
    #: Whether its arguments are not whole yet. The call is reported again once they are.
    is_draft: bool = False


@dataclass(frozen=True)
class ToolResult:
    """The tool call with this id is over."""

    id: str


@dataclass(frozen=True)
class PermissionRequest:
    """The host asks whether a tool call may be made. Calls of the mail tools are never asked about.

    `answer` is called once, from any thread, and perhaps only after the turn has ended.
    """

    tool: str
    action: Action
    answer: Callable[[Decision], None]


@dataclass(frozen=True)
class Denied:
    """The host has refused a tool call by its own rules, without asking."""

    tool: str
    action: Action
    reason: str = ""


@dataclass(frozen=True)
class Usage:
    """What has been used since the last such event, by subagents too.

    `tokens` counts all that went in and out, whether cached or spent on thinking. `usd` is None
    if the host states no price.
    """

    tokens: int
    usd: float | None = None

    def __add__(self, other: Usage) -> Usage:
        prices = [each.usd for each in (self, other) if each.usd is not None]
        return Usage(self.tokens + other.tokens, sum(prices) if prices else None)

    def since(self, before: Usage) -> Usage | None:
        """What was added to a running total. None if the total has been reset meanwhile."""
        if self.tokens < before.tokens:
            return None
        is_priced = self.usd is not None and (before.usd is not None or not before.tokens)
        usd = (self.usd or 0) - (before.usd or 0)
        return Usage(self.tokens - before.tokens, usd if is_priced and usd >= 0 else None)


@dataclass(frozen=True)
class Limit:
    """The provider refuses to work until the Unix time `until`, or for a time that is not stated.

    The turn is then interrupted, so that a host which would retry for hours does not.
    """

    reason: str
    until: float | None = None


@dataclass(frozen=True)
class Compaction:
    """The host has replaced the session's history with a summary."""


@dataclass(frozen=True)
class Steered:
    """The text that was given to `Session.steer` has reached the model, in this turn."""

    text: str


@dataclass(frozen=True)
class Alive:
    """The host has answered `Session.ping`."""


@dataclass(frozen=True)
class Renamed:
    """The host has named the session, or has given it another id."""

    id: str


@dataclass(frozen=True)
class End:
    """A turn is over. Each prompt has exactly one `End`, unless `Closed` comes first."""

    #: The model's whole final message: all that it said after its last tool call, with the parts
    #: of an answer that was cut off joined, and without summaries or the words of subagents.
    text: str = ""
    #: Why there is no final message, from `failures.failure`. `SessionLost` replaces the session.
    error: TurnFailed | None = None
    #: After an error, whether the prompt is in the session's history. If so it is not sent again.
    prompt_kept: bool = True
    #: False for a turn that the host began by itself, as when a background job has ended.
    prompted: bool = True


@dataclass(frozen=True)
class Closed:
    """The host has died or broken its protocol, and the session takes no more prompts."""

    reason: str


Event = (
    Text
    | ToolCall
    | ToolResult
    | PermissionRequest
    | Denied
    | Usage
    | Limit
    | Compaction
    | Steered
    | Alive
    | Renamed
    | End
    | Closed
)

Emit = Callable[[Event], None]
"""Takes a session's events in order, from any thread, in or between turns. It never waits."""
