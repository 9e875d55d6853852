"""Turns bytes into text, whichever encoding an editor or a shell has saved them in."""

from __future__ import annotations

from agentpost.errors import Invalid

_UNICODE = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be"
# What Windows saves as "ANSI" in Chinese, Japanese, Korean, Cyrillic and Western languages.
_WINDOWS = "gb18030 cp950 cp932 cp949 cp1251 cp1252"
_CONVERT = (
    "Convert it to UTF-8 from its encoding, as in `iconv -f GBK -t UTF-8`, "
    "or send it as an attachment."
)


def encoding_of(raw: bytes) -> str:
    """Return the name of the encoding that these bytes are in. The first call takes about 0.1 s."""
    import chardet

    found = chardet.detect(
        raw,
        max_bytes=len(raw) + 1,
        compat_names=False,
        include_encodings=_UNICODE.split() + _WINDOWS.split(),
        no_match_encoding="utf-8",
    )["encoding"]
    return "utf-8" if found in (None, "ascii") else found


def decode(raw: bytes, what: str) -> str:
    """Return the text, without a byte-order mark and with its line ends as they are.

    `what` names the bytes in the error, if they are no text.
    """
    try:
        return raw.decode(encoding_of(raw))
    except UnicodeDecodeError as error:
        raise _not_valid(what, error) from None


def decode_standard_input(raw: bytes) -> str:
    """Return the text of a pipe, which must hold UTF-8, or UTF-16 with a byte-order mark.

    Nothing is guessed here: a wrong guess would corrupt a patch, and guessing would take twice as
    long as the rest of `agentpost send`.
    """
    import webencodings

    try:
        text = webencodings.decode(raw, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        raise _not_valid("Standard input", error) from None
    if "\0" in text:
        fault = "Standard input holds a NUL, so it is binary, or in an encoding such as UTF-32."
        raise Invalid(fault, _CONVERT, code="invalid_text")
    return text


def _not_valid(what: str, error: UnicodeDecodeError) -> Invalid:
    fault = f"{what} is not valid {error.encoding.upper()} (at byte {error.start})."
    return Invalid(fault, _CONVERT, code="invalid_text")
