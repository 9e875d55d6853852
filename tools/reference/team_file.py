"""The reference of agentpost.toml, from the tables of its keys."""

from collections.abc import Iterator

from agentpost.team import keys
from tools.reference.markdown import meanings


def page() -> Iterator[str]:
    """Yield the blocks of the page."""
    yield "# The team file"
    yield "These are the keys of `agentpost.toml`. [Run a team](../team.md) has an example."
    yield "## At the top"
    yield meanings("key", keys.AT_THE_TOP)
    yield "## `[rules]`"
    yield "This table takes any of the [rules](rules.md) except `operator`."
    yield "## `[agents.NAME]`"
    yield meanings("for any agent", keys.FOR_ANY_AGENT)
    yield meanings("with a host or a command", keys.FOR_HOST_OR_COMMAND)
    yield meanings("with a host", keys.FOR_HOST)
    yield "## `[[links]]`"
    yield meanings("key", keys.FOR_LINK)
