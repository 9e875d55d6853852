"""The explicit ways of saying nothing. Prose is never guessed at: "OK" may be a real answer."""

from __future__ import annotations

END = "[END]"
_SILENT = (END, "REPLY_SKIP", "NO_REPLY")
_RECEIPTS = ("[TASK_STATUS:ACK_RECEIVED]", "[TASK_STATUS:COMPLETED]")
_BAD_NEWS = tuple(f"[TASK_RESULT:{word}" for word in ("FAIL", "ERROR", "失败"))


def is_silent(body: str) -> bool:
    """Whether the body says only a marker, or is only the bracket header of a receipt."""
    header, said = _split(body)
    if any(field.upper().startswith(_BAD_NEWS) for field in header):
        return False
    return said in _SILENT or (not said and any(field in _RECEIPTS for field in header))


def ends_thread(body: str) -> bool:
    """Whether the body says only `[END]`."""
    return _split(body)[1] == END


def _split(body: str) -> tuple[list[str], str]:
    """The fields of agent-bridge's header, if there is one, and what is said below it."""
    header: list[str] = []
    rest = body.strip()
    while rest.startswith("[") and len(header) < 50:
        line, _, below = rest.partition("\n")
        name, colon, _ = line[1:].partition(":")
        if not (colon and name.isidentifier() and name.isupper() and line.rstrip().endswith("]")):
            break
        header.append(line.rstrip())
        rest = below.lstrip()
    return header, rest.removeprefix("---").lstrip() if header else rest
