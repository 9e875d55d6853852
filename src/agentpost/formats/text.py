"""Bytes as people save or pipe them, read as text with LF line ends."""

from __future__ import annotations

from agentpost.errors import Invalid

_READ = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "gb18030")
# Their bytes pass for GBK, so they are candidates only in order to be refused by name.
_REFUSED = ("big5", "shift_jis", "euc_kr")
# A few characters of GBK may score higher as one of those, but never this high.
_SURE = 0.2


def decode(raw: bytes, what: str) -> str:
    """UTF-8, or UTF-16 with a byte-order mark. `what` names the bytes in an error."""
    import webencodings

    try:
        text: str = webencodings.decode(raw, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        raise _refusal(what, f"is not valid {error.encoding.upper()}", error) from None
    return text.replace("\r\n", "\n")


def decode_document(raw: bytes, what: str) -> str:
    """The same, and also UTF-32 with a byte-order mark, and GBK.

    The first call takes about 0.1 s, which is too long for a command that runs for each message.
    """
    import chardet

    ranked = chardet.detect_all(
        raw,
        ignore_threshold=True,
        max_bytes=len(raw) + 1,
        compat_names=False,
        include_encodings=_READ + _REFUSED,
        no_match_encoding="utf-8",
    )
    for guess in ranked:
        # Any other type of content comes from markup that the text quotes, which proves nothing.
        sure = guess["confidence"] >= _SURE and guess["mime_type"] == "text/plain"
        if sure and guess["encoding"] not in _READ:
            raise _refusal(what, f"seems to be in {guess['encoding']}, which is not read")
    encoding = next((e for guess in ranked if (e := guess["encoding"]) in _READ), None) or "utf-8"
    try:
        return raw.decode(encoding).replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise _refusal(what, "is not text in UTF-8, UTF-16 or GBK", error) from None


def _refusal(what: str, cause: str, error: UnicodeDecodeError | None = None) -> Invalid:
    return Invalid(
        f"{what} {cause}{f' (at byte {error.start})' if error else ''}.",
        "Convert it to UTF-8, for example with iconv, or send it as an attachment.",
        code="invalid_text",
    )
