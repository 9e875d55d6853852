"""Turns plain text from the source into Markdown. A page is a sequence of such blocks."""

import inspect
import re
from collections.abc import Iterable, Sequence


def line(text: str) -> str:
    """Put a text on one line, and escape what Markdown would act on outside `code`."""
    parts = re.split("(`[^`]*`)", " ".join(text.split()))
    parts[::2] = [re.sub(r"[*<$~]|(?<!\w)_", r"\\\g<0>", part) for part in parts[::2]]
    return "".join(parts)


def prose(docstring: str | None) -> str:
    """Convert a docstring. A paragraph that is indented, or is made of commands, becomes code."""
    blocks = []
    for paragraph in filter(None, inspect.cleandoc(docstring or "").split("\n\n")):
        lines = paragraph.splitlines()
        if all(re.match(r"([a-z].*)?\bagentpost ", each.strip()) for each in lines):
            blocks.append(code("sh", "\n".join(each.strip() for each in lines)))
        elif paragraph.startswith(" "):
            blocks.append(code("text", inspect.cleandoc(f"\n{paragraph}")))
        else:
            blocks.append(line(paragraph))
    return "\n\n".join(blocks)


def code(language: str, text: str) -> str:
    """Make a block of code."""
    return f"```{language}\n{text}\n```"


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Make a table, or nothing if there are no rows."""
    body = [[cell.replace("|", r"\|") for cell in row] for row in rows]
    if not body:
        return ""
    return "\n".join(f"| {' | '.join(row)} |" for row in [heading, ["---"] * len(heading), *body])


def meanings(what: str, known: dict[str, str]) -> str:
    """Make a table of names and what they mean."""
    return table((what, "meaning"), ((f"`{name}`", line(text)) for name, text in known.items()))
