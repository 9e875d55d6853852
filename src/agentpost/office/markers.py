"""The explicit ways of saying nothing. Prose is never guessed at: "OK" may be a real answer."""

from __future__ import annotations

END = "[END]"
_SILENT = (END, "REPLY_SKIP", "NO_REPLY")
_RECEIPTS = ("[TASK_STATUS:ACK_RECEIVED]", "[TASK_STATUS:COMPLETED]")


def is_silent(body: str) -> bool:
    """Whether the body is only a marker, or only the bracket header of a receipt."""
    text = body.strip()
    if text in _SILENT:
        return True
    if not text.startswith("["):
        return False
    lines = [line for line in map(str.strip, text.splitlines()) if line and line != "---"]
    return (
        any(line in _RECEIPTS for line in lines)
        and all(map(_is_header_field, lines))
        and all(line == "[TASK_RESULT:SUCCESS]" for line in lines if "[TASK_RESULT:" in line)
    )


def ends_thread(body: str) -> bool:
    """Whether the body is only `[END]`."""
    return body.strip() == END


def _is_header_field(line: str) -> bool:
    name, colon, _ = line[1:].partition(":")
    return line[0] + line[-1] == "[]" and bool(colon) and name.isidentifier() and name.isupper()
