"""The line that tells a person which mail their terminal is at work on.

A hook prints it while a woken turn waits, so this module imports nothing.
"""

_LONGEST = 200
_VERBS = {"query": "asks", "delegate": "hands over", "answer": "answers"}


def of(sender: str, kind: str, body: str) -> str:
    """Return one line, in which no character of the mail can act on the terminal."""
    words = " ".join("".join(c if c.isprintable() else " " for c in body[: 5 * _LONGEST]).split())
    if len(words) > _LONGEST:
        words = f"{words[: _LONGEST - 1]}…"
    return f"Mail: {sender} {_VERBS.get(kind, 'writes')}: {words}"
