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
    "max_turns": "how many turns a thread may have, unless it sets its own limit",
    "chain_depth": "how deep a chain of causes may go",
    "chain_messages": "how many messages one chain may have",
    "echo_depth": "the depth beyond which a message counts as an echo",
    "echo_messages": "how many echoes one chain may have",
    "repeats": "how often the same text may pass from one agent to another in one chain",
    "repeat_window": "for how long a text counts as a repeat",
    "attempts": "how often a message is tried before it is dead",
    "backoff": "the pause after the first failed attempt; it doubles, up to 5 minutes",
    "breaker_failures": "how many different messages must fail in a row to pause an agent",
    "breaker_pause": "how long that pause lasts, before one message is tried",
    "lease": "how long a claim lasts, unless the reader says otherwise",
    "max_body": "the largest body, and the largest JSON data",
    "max_attachments": "the largest size of one message's attachments together",
    "daily_quota": "what one agent's tokens may store in a day",
    "total_quota": "what one agent's tokens may store in all, until it is pruned",
    "operator": "who is told when mail is stopped, and is asked for approvals",
    "allow": "who may write to whom, as FROM:TO pairs with * and @group; empty allows all",
    "daily_turns": "how many turns an agent may take in 24 hours before mail stops waking it",
    "daily_tokens": "how many tokens an agent may use in 24 hours before mail stops waking it",
    "daily_usd": "how many dollars an agent may spend in 24 hours, if its host states a price",
}
