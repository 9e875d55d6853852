"""The explicit ways of saying nothing. Prose is never guessed at: "OK" may be a real answer."""

from __future__ import annotations

from agentpost.office.values.model import Draft

END = "[END]"
_SILENT = (END, "REPLY_SKIP", "NO_REPLY", "ANNOUNCE_SKIP")
_RECEIPTS = ("ACK_RECEIVED", "COMPLETED")


def is_silent(body: str) -> bool:
    """Whether the body says only a marker, or is only agent-bridge's header of a receipt."""
    if not _may_have_header(body):
        return body.strip() in _SILENT
    from agentpost.office.values import headers

    headed = headers.read(body)
    said, status = headed.body.strip(), headed.fields.get("TASK_STATUS", "").upper()
    return not headed.failed and (said in _SILENT or (not said and status in _RECEIPTS))


def says_nothing(draft: Draft, *, failed: bool) -> bool:
    """Whether the draft is only a silence marker, with no data, no file and no failure."""
    return (
        isinstance(draft.body, str)
        and is_silent(draft.body)
        and not (draft.data or draft.files or failed)
    )


def reports_failure(body: str) -> bool:
    """Whether agent-bridge's header says that a task has failed."""
    if not _may_have_header(body):
        return False
    from agentpost.office.values import headers

    return headers.read(body).failed


def only_acknowledges(body: str) -> bool:
    """Whether agent-bridge's header says that a task was received, and its result is to come."""
    if not _may_have_header(body):
        return False
    from agentpost.office.values import headers

    headed = headers.read(body)
    return headed.fields.get("TASK_STATUS", "").upper() == "ACK_RECEIVED" and not headed.failed


def reports_completion(body: str) -> bool:
    """Whether agent-bridge's header says that a task is complete, which is a result in itself."""
    from agentpost.office.values import headers

    headed = headers.read(body)
    return headed.ends_task and not headed.failed


def ends_thread(body: str) -> bool:
    """Whether the body says only `[END]`, below a header if it has one."""
    from agentpost.office.values import headers

    return headers.read(body).body.strip() == END


def _may_have_header(body: str) -> bool:
    """Whether the body may begin with a header. Other mail need not import the header's parser."""
    return body.lstrip().startswith("[")
