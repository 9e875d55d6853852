"""Durations and sizes, as people write and read them."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta

from agentpost.errors import Invalid, excerpt

Duration = float | str | timedelta
"""Seconds, a `timedelta`, or text such as `90s`, `15m`, `2h` or `7d`."""

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_BYTES = {"gib": 2**30, "mib": 2**20, "kib": 2**10, "gb": 10**9, "mb": 10**6, "kb": 10**3, "b": 1}
_TEN_YEARS = 3650 * 86400


def seconds(duration: Duration) -> float:
    """A duration in seconds."""
    if isinstance(duration, timedelta):
        duration = duration.total_seconds()
    amount = _amount(duration, _SECONDS) if isinstance(duration, str) else duration
    if not isinstance(amount, int | float) or not 0 <= amount <= _TEN_YEARS:
        raise Invalid(
            f"{excerpt(duration)} is not a duration.",
            "Give seconds, or a time such as 90s, 15m, 2h or 7d, up to ten years.",
            code="invalid_duration",
        )
    return float(amount)


def milliseconds(duration: Duration) -> int:
    """A duration in the store's unit."""
    return round(seconds(duration) * 1000)


def size(text: str, most: int = 2**29) -> int:
    """A size in bytes, from text such as `4096`, `500KB` or `2MiB`."""
    amount = _amount(text, _BYTES)
    if amount is None or not 1 <= amount <= most:
        hint = f"Give a size such as 2MiB, up to {say_size(most).replace(' ', '')}."
        raise Invalid(f"{text[:40]!r} is not a size.", hint)
    return int(amount)


def _amount(text: str, units: dict[str, float] | dict[str, int]) -> float | None:
    text = text.strip().lower()
    unit = next((unit for unit in units if text.endswith(unit)), "")
    try:
        return float(text.removesuffix(unit)) * units.get(unit, 1)
    except ValueError:
        return None


def moment(at: int) -> datetime:
    """A time of the store as a `datetime`."""
    return datetime.fromtimestamp(at / 1000, UTC)


def stamp(when: datetime) -> int:
    """A `datetime` as a time of the store. One with no zone is local."""
    if not isinstance(when, datetime):
        raise Invalid(f"{excerpt(when)} is not a time.", "Pass a datetime.")
    try:
        return round(when.timestamp() * 1000)
    except (OverflowError, ValueError):
        raise Invalid(
            f"The time {when} is out of range.", "Give a date between 1970 and 9999."
        ) from None


def say_duration(length: float) -> str:
    """Seconds, rounded to what a reader cares about: `0.2s`, `45s`, `15m`, `3h`, `2d`."""
    if length < 10:
        whole, tenths = divmod(round(max(length, 0) * 10), 10)
        return f"{whole}.{tenths}s" if tenths else f"{whole}s"
    for unit in ("d", "h", "m"):
        if length >= 2 * _SECONDS[unit] or length == _SECONDS[unit]:
            return f"{length / _SECONDS[unit]:.0f}{unit}"
    return f"{length:.0f}s"


def say_size(length: int) -> str:
    """Bytes, rounded: `512 B`, `1.5 KiB`, `25 MiB`."""
    for unit in ("GiB", "MiB", "KiB"):
        if length >= _BYTES[unit.lower()]:
            return f"{round(length / _BYTES[unit.lower()], 1):g} {unit}"
    return f"{length} B"
