"""The reference of the error codes, from their table and the docstrings of their classes."""

from collections.abc import Iterator

from agentpost.error_codes import MEANINGS
from agentpost.errors import Error
from tools.reference.markdown import meanings, prose


def page() -> Iterator[str]:
    """Yield the blocks of the page."""
    yield "# Error codes"
    yield prose(Error.__doc__)
    for kind, codes in MEANINGS.items():
        yield f"## {kind.__name__}"
        yield "These codes have no subclass." if kind is Error else prose(kind.__doc__)
        yield meanings("code", codes)
