"""The reference of the rules, as `agentpost config` shows them for a new post office."""

from collections.abc import Iterator

from agentpost.cli.config import shown
from agentpost.office.values.settings import MEANINGS, Rules
from tools.reference.markdown import line, table


def page() -> Iterator[str]:
    """Yield the blocks of the page."""
    yield "# Rules"
    yield "Set them with [`agentpost config`](commands.md#config), or in the team file."
    rows = (
        (f"`{name}`", shown(name, getattr(Rules(), name)), line(meaning))
        for name, meaning in MEANINGS.items()
    )
    yield table(("rule", "default", "meaning"), rows)
