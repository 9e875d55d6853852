"""Finds the commands that run a project's tests, from the files in its folder."""

from __future__ import annotations

import re
from pathlib import Path

PYTHON = ("pytest", "python -m pytest", "python3 -m pytest", "python3 -m unittest")
"""The commands for Python, which a project that has no code yet gets too."""

_PYTHON_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini")
_NODE_TOOLS = {"pnpm-lock.yaml": "pnpm test", "yarn.lock": "yarn test", "bun.lock": "bun run test"}
_BY_FILE = {
    "Cargo.toml": ("cargo test", "cargo build"),
    "go.mod": ("go test", "go build"),
    "mix.exs": ("mix test",),
    "Package.swift": ("swift test", "swift build"),
}
_WRAPPED = {
    "pom.xml": ("mvnw", "mvn"),
    "build.gradle": ("gradlew", "gradle"),
    "build.gradle.kts": ("gradlew", "gradle"),
}


def commands(folder: Path) -> tuple[str, ...]:
    """Return the first words of each command, or nothing if the folder shows no sign of any."""
    found = [*_python(folder), *_node(folder)]
    if re.search(rb"^test\s*:(?!=)", _start_of(folder / "Makefile"), re.MULTILINE):
        found.insert(0, "make test")
    for name, known in _BY_FILE.items():
        if (folder / name).is_file():
            found += known
    for name, (wrapper, program) in _WRAPPED.items():
        if (folder / name).is_file():
            found.append(f"./{wrapper} test" if (folder / wrapper).is_file() else f"{program} test")
    return tuple(dict.fromkeys(found))


def _python(folder: Path) -> tuple[str, ...]:
    if (folder / "uv.lock").is_file():
        return ("uv run pytest",)
    if (folder / "poetry.lock").is_file():
        return ("poetry run pytest",)
    if not any((folder / name).is_file() for name in _PYTHON_FILES):
        return ()
    if (folder / ".venv/bin/python").is_file():
        return (".venv/bin/python -m pytest", *PYTHON)
    return PYTHON


def _node(folder: Path) -> list[str]:
    if not (folder / "package.json").is_file():
        return []
    tools = [command for name, command in _NODE_TOOLS.items() if (folder / name).is_file()]
    return tools or ["npm test"]


def _start_of(file: Path) -> bytes:
    if not file.is_file():
        return b""
    try:
        with file.open("rb") as stream:
            return stream.read(2**20)
    except OSError:
        return b""
