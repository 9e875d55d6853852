"""Generates docs/reference/ from the help texts, docstrings and tables in the source."""

from pathlib import Path

from tools.reference import commands, errors, export, fields, http, mcp, python, rules, team_file

FOLDER = Path(__file__).parents[2] / "docs" / "reference"

_NOTICE = "<!-- `./dev docs` generates this page from the source. Make your change there. -->"
_PAGES = {
    "commands.md": commands.page,
    "team-file.md": team_file.page,
    "rules.md": rules.page,
    "python.md": python.page,
    "http.md": http.page,
    "mcp.md": mcp.page,
    "fields.md": fields.page,
    "errors.md": errors.page,
    "export.md": export.page,
}


def pages() -> dict[str, str]:
    """Return the text of each page, by the name of its file."""
    return {
        name: "\n\n".join(filter(None, [_NOTICE, *page()])) + "\n" for name, page in _PAGES.items()
    }
