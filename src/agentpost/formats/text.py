"""Bytes as people save or pipe them, read as text."""

from __future__ import annotations

import codecs

from agentpost.errors import Invalid

# UTF-32 comes first: its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(raw: bytes, what: str) -> str:
    """UTF-8, or what a byte-order mark says, with LF line ends. `what` names it in an error."""
    encoding = next((name for mark, name in _MARKS if raw.startswith(mark)), "utf-8")
    try:
        return raw.decode(encoding).replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise Invalid(
            f"{what} is not valid {error.encoding.upper()} (at byte {error.start}).",
            "Convert it to UTF-8, for example with iconv, or send it as an attachment.",
            code="invalid_text",
        ) from None
