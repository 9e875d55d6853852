"""The reference of the export format, from the classes of its records."""

from collections.abc import Iterator

import msgspec

from agentpost.office.admin import records
from tools.reference.markdown import prose


def page() -> Iterator[str]:
    """Yield the blocks of the page."""
    yield "# Export format"
    yield (
        "Each line of an export is a JSON object whose `record` is one of the headings below. "
        f"This release writes format {records.FORMAT}."
    )
    for kind in (records.Start, *records.tables(), records.End):
        yield f"## {kind.__struct_config__.tag}"
        yield from _record(kind)
        if kind is records.Message:
            for part in (records.Delivery, records.Attachment):
                yield f"### Each {part.__name__.lower()} of a message"
                yield from _record(part)


def _record(kind: type[msgspec.Struct]) -> Iterator[str]:
    yield prose(kind.__doc__)
    yield f"Fields: {', '.join(f'`{name}`' for name in kind.__struct_encode_fields__)}."
