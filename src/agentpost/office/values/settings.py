"""The settings of a post office, which live in its store so that every process sees the same."""

from __future__ import annotations

from agentpost.value import Value


class Rules(Value):
    """The limits in force. Durations are seconds, and sizes bytes."""

    max_turns: int = 5
    chain_depth: int = 50
    chain_messages: int = 1000
    echo_depth: int = 6
    echo_messages: int = 200
    repeats: int = 2
    repeat_window: float = 60.0
    attempts: int = 3
    backoff: float = 2.0
    breaker_failures: int = 3
    breaker_pause: float = 300.0
    lease: float = 900.0
    max_body: int = 2**20
    max_attachments: int = 25 * 2**20
    operator: str = ""
    allow: tuple[str, ...] = ()
    daily_turns: int | None = None
    daily_tokens: int | None = None
    daily_usd: float | None = None
    daily_quota: int = 256 * 2**20
    total_quota: int = 4 * 2**30


def largest_json(rules: Rules) -> int:
    """Room for the largest message: attachments in base64, body and data wholly escaped."""
    return rules.max_attachments * 4 // 3 + 12 * rules.max_body + 2**20


CAPS = ("daily_turns", "daily_tokens", "daily_usd")
"""The rules that can also be set for one agent. None is off."""


MEANINGS = {
    "max_turns": "turns in a thread, unless the thread sets its own",
    "chain_depth": "how deep a chain of causes may go",
    "chain_messages": "messages of one chain in all",
    "echo_depth": "messages that lie deeper than this count as echoes",
    "echo_messages": "echoes in one chain",
    "repeats": "how often the same text may pass from one agent to another in one chain",
    "repeat_window": "how long a text counts toward that",
    "attempts": "attempts at a delivery before it is dead",
    "backoff": "the pause after the first failed attempt; it doubles, up to 5 minutes",
    "breaker_failures": "different messages failed in a row that open an agent's circuit breaker",
    "breaker_pause": "how long an open breaker waits before each probe",
    "lease": "how long a claim lasts, unless the reader says otherwise",
    "max_body": "the largest body, and the largest JSON data",
    "max_attachments": "the attachments of one message together",
    "daily_quota": "what one agent's tokens may store in a day",
    "total_quota": "what one agent's tokens may store in all, until it is pruned",
    "operator": "the agent, usually a person, who is told of all that is stopped",
    "allow": "who may write to whom, as FROM:TO pairs with * and @group; empty allows all",
    "daily_turns": "the turns of one agent in 24 hours, after which mail does not wake it",
    "daily_tokens": "the tokens of one agent in 24 hours, after which mail does not wake it",
    "daily_usd": "the stated price of one agent in 24 hours, after which mail does not wake it",
}
