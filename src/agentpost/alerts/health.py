"""How an address is doing. Its sender notes that in files, for `alerts list` and `doctor`."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator

import filelock
import msgspec

from agentpost.alerts import addresses
from agentpost.alerts.addresses import Address
from agentpost.errors import Error
from agentpost.office.values.units import say_duration

SLOW = 5.0
"""Seconds after which a try that is still under way is reported as slow."""

_FAILURE, _BLIND, _TRYING = "failure.json", "blind.json", "trying.json"


class _Failure(msgspec.Struct):
    reason: str
    since: float


def lock_of(address: Address) -> filelock.BaseFileLock:
    """Return the lock that the address's sender holds. The system frees it if that one dies."""
    return filelock.FileLock(address.state / "sender.lock", mode=0o600)


def has_sender(address: Address) -> bool:
    """Return whether some process is sending this address's alerts."""
    try:
        with lock_of(address).acquire(blocking=False):
            return False
    except filelock.Timeout:
        return True


@contextlib.contextmanager
def trying(address: Address) -> Iterator[None]:
    """Note that a try is under way, and if it ends well, that the address works."""
    with contextlib.suppress(Error):  # A full disk is no reason to keep an alert back.
        addresses.write(address.state / _TRYING, time.time())
    try:
        yield
    finally:
        (address.state / _TRYING).unlink(missing_ok=True)
    (address.state / _FAILURE).unlink(missing_ok=True)


def note_failure(address: Address, reason: str, *, of_address: bool = True) -> None:
    """Record why the address took no alert or, unless `of_address`, why no mail could be read."""
    file = address.state / (_FAILURE if of_address else _BLIND)
    before = addresses.read(file, _Failure)
    addresses.write(file, _Failure(reason, before.since if before else time.time()))


def note_looked(address: Address) -> None:
    """Record that the sender can read the post office."""
    (address.state / _BLIND).unlink(missing_ok=True)


def trouble(address: Address) -> str:
    """Say why an address's alerts do not arrive, or nothing if no fault is known."""
    for name in (_BLIND, _FAILURE):
        if failure := addresses.read(address.state / name, _Failure):
            return f"{failure.reason} (first {_since(failure.since)} ago)"
    began = addresses.read(address.state / _TRYING, float)
    if began and time.time() - began > SLOW and has_sender(address):
        return f"it has not answered for {_since(began)}"
    return ""


def findings(office: str) -> Iterator[tuple[str, str]]:
    """Yield each problem with its fix, for `doctor`."""
    for address in addresses.listed(office):
        whose = f"Alerts for {address.agent}"
        if reason := trouble(address):
            yield (
                f"{whose} do not reach {address!r}: {reason}.",
                f"They are tried again. Drop the address with `agentpost alerts remove "
                f"{address.id}`, or once it is fixed: agentpost alerts test {address.id}",
            )
        if not has_sender(address):
            yield (
                f"{whose} to {address!r} are not sent, since nothing runs that sends them.",
                "Keep `agentpost serve`, `run` or `up` running on this machine, as this user.",
            )


def _since(moment: float) -> str:
    return say_duration(max(round(time.time() - moment), 1))
