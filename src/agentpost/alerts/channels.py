"""Hands an alert to a service, through Apprise, or to a program."""

from __future__ import annotations

import logging
import re
import threading
import time
from concurrent.futures import Future, wait
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from agentpost.alerts.addresses import Address
from agentpost.alerts.wording import Alert
from agentpost.errors import Invalid, Unavailable
from agentpost.worker import child

if TYPE_CHECKING:
    from apprise import NotifyBase

TIMEOUT = 30.0
"""Seconds after which a try has failed."""

_DEFAULTS = {
    # Apprise's own 4 s would have a slow service get the same alert again and again.
    "rto": 20,
    "overflow": "split",
}
_EXAMPLES = (
    "Examples: ntfys://HOST/TOPIC, tgram://BOT-TOKEN/CHAT, feishu://TOKEN, and for a webhook "
    "jsons://HOST/PATH. All are at https://appriseit.com/services/"
)
_loading = threading.Lock()


class Undelivered(Unavailable):
    """A try has failed. The message holds no secret; what a program `printed` may."""

    code = "alert_failed"
    printed = ""


def prepare() -> None:
    """Load Apprise in the background. That takes a second, which the first alert cannot spare."""
    threading.Thread(target=_load, name="apprise", daemon=True).start()


def _load() -> None:
    with _loading:
        logging.getLogger("apprise").propagate = False  # Its lines quote topics, hosts and chats.
        import apprise

        apprise.Apprise.instantiate("json://localhost")  # The first address loads every plugin.


def service_of(url: str) -> NotifyBase:
    """Find Apprise's plugin for an address. Nothing is sent, and no error quotes the address."""
    _load()
    import apprise
    from apprise.plugins import url_to_dict

    if len(url) > 8000 or not url.isprintable() or re.search(r"^\s|[\s,]\w+://", url):
        raise _wrong("That is not one address on one line.", "Add each address by itself.")
    # With no time limit of Apprise's own it starts no thread, for which the exit would wait.
    asset = apprise.AppriseAsset(
        app_id="agentpost",
        app_desc="agentpost",
        image_url_mask="",
        image_url_logo="",
        async_mode=False,
        service_timeout=0,
    )
    try:
        parsed: dict[str, Any] | None = url_to_dict(url)  # type: ignore[no-untyped-call]
        service = parsed and apprise.Apprise.instantiate(_DEFAULTS | parsed, asset=asset)
    except (ValueError, TypeError):
        parsed = service = None
    if not parsed:
        raise _wrong("That is no address of a service that Apprise knows.")
    if service is None or not 0 < int(parsed.get("port") or 1) < 2**16:
        raise _wrong(f"A part of this {parsed['schema']}:// address is missing or malformed.")
    # Apprise would take the server's name for a topic, and post the mail on the public ntfy.sh.
    if parsed["schema"].startswith("ntfy") and not (
        vars(service)["topics"] and (parsed["host"] or ":" not in urlsplit(url).netloc)
    ):
        raise _wrong("This ntfy address has no valid topic.", "Write it as ntfys://HOST/TOPIC")
    return service  # type: ignore[return-value]


def _wrong(message: str, hint: str = _EXAMPLES) -> Invalid:
    return Invalid(message, hint, code="invalid_alert_address")


def deliver(address: Address, alert: Alert, stop: threading.Event) -> None:
    """Send an alert once, giving up at `TIMEOUT` or on `stop`. Raises `Undelivered`."""
    if address.command:
        _run(address, alert, stop)
        return
    outcome: Future[str | None] = Future()

    def notify() -> None:
        try:
            outcome.set_result(_notify(address.url, alert))
        except Exception as error:
            outcome.set_result(f"Apprise failed with {type(error).__name__}")

    # A request cannot be interrupted, only left behind.
    threading.Thread(target=notify, name="alert", daemon=True).start()
    deadline = time.monotonic() + TIMEOUT
    while not wait([outcome], 0.1).done:
        if stop.is_set() or time.monotonic() > deadline:
            raise Undelivered(f"it did not answer within {TIMEOUT:g} s")
    if fault := outcome.result():
        raise Undelivered(fault)


def _notify(url: str, alert: Alert) -> str | None:
    """Send the alert, and return what went wrong, if anything did."""
    service = service_of(url)
    import apprise

    sender = apprise.Apprise(service)
    with sender.notify(alert.body, alert.title, body_format="text") as result:
        if result:
            return None
        said = " ".join(entry.message for entry in result.logs())
    if status := re.search(r"error=(\d{3})\b", said):
        return f"it answered with status {status[1]}"
    if "connection" in said.lower():
        return "it could not be reached, or did not answer"
    return "it did not take the alert"


def _run(address: Address, alert: Alert, stop: threading.Event) -> None:
    text = f"{alert.title}\n{alert.body}\n".encode()
    try:
        ended = child.run(
            address.command, input=text, folder=address.folder, timeout=TIMEOUT, stop=stop, keep=999
        )
    except OSError as error:
        raise Undelivered(f"it could not start: {error.filename}: {error.strerror}") from None
    if ended.cut:
        raise Undelivered(f"it did not finish within {TIMEOUT:g} s")
    if ended.status:
        how = "exited with status" if ended.status > 0 else "was killed by signal"
        failure = Undelivered(f"it {how} {abs(ended.status)}")
        failure.printed = ended.err.decode(errors="replace").strip()
        raise failure
