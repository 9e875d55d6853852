"""The files of a plugin, as edits of a host's settings."""

from __future__ import annotations

import json
from collections.abc import Mapping
from importlib import resources
from pathlib import Path

from agentpost.hosts.host import PYTHON
from agentpost.hosts.json_lines import Json
from agentpost.hosts.settings import Edit

WHAT = "a plugin that connects its terminals"


def command(settings: str, module: str = "link") -> list[str]:
    """Returns the command with which a plugin starts its link, or another `module` of plugins/."""
    return [*PYTHON, f"agentpost.hosts.plugins.{module}", settings]


def source(package: str | None, name: str) -> str:
    """Returns the text of a file that is shipped in one of our packages."""
    return resources.files(str(package)).joinpath(name).read_text("utf-8")


def javascript(package: str | None, setup: Json) -> dict[str, str]:
    """Returns the files of the package's plugin.js, in which `setup` is then defined."""
    index = f"const setup = {json.dumps(setup)};\n{source(package, 'plugin.js')}"
    return {"index.js": index, "link.js": source(__package__, "plugins/link.js")}


def tools() -> list[Json]:
    """Returns the descriptions of the mail tools, for a plugin that offers them itself."""
    from agentpost.mcp.tools import descriptions

    return descriptions()


def in_folder(folder: Path, files: Mapping[str, str]) -> list[Edit]:
    """Returns the edits that put these files into `folder`."""
    return [Edit(str(folder / name), "text", WHAT, text) for name, text in files.items()]
