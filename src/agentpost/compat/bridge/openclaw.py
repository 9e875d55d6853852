"""Reads openclaw.json as OpenClaw does, for its agents and for who may talk to whom."""

from __future__ import annotations

import json
import os
import re
import stat
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeVar

from agentpost.errors import Invalid
from agentpost.extensions.folders.files.portable import disk, explained, text_of
from agentpost.value import Value

T = TypeVar("T")

_LARGEST = 2 * 2**20
_DEEPEST_INCLUDE = 10
_MOST_INCLUDES = 1000
_VARIABLE = re.compile(r"\$(\$?)\{([A-Z_][A-Z0-9_]*)\}")
_SHAPES = {dict: "an object", list: "a list", str: "text", bool: "true or false"}


class OpenClawAgent(Value):
    """One of OpenClaw's agents. `model` is as the file has it: a name, or an object."""

    id: str
    name: str
    emoji: str = ""
    workspace: str = ""
    model: Any = ""


class OpenClawConfig(Value):
    """What the file says, or OpenClaw's defaults. If it lists no `agents`, there is only `main`."""

    settings: dict[str, Any]
    agents: tuple[OpenClawAgent, ...]
    enabled: bool
    allow: tuple[str, ...]
    visibility: str

    def allows(self, agent: str) -> bool:
        """Whether the agent may talk to others. An empty list permits everyone."""
        return self.enabled and (not self.allow or self.names(agent))

    def names(self, agent: str) -> bool:
        """Whether the allow list has the agent: exactly, or by a pattern, which ignores case."""
        return any(_matches(entry.strip(), agent) for entry in self.allow)


def locate(env: Mapping[str, str] = os.environ) -> str:
    """Return the path at which OpenClaw looks for its settings."""
    profile = env.get("OPENCLAW_PROFILE") or "default"
    folder = ".openclaw" if profile.lower() == "default" else f".openclaw-{profile}"
    state = env.get("OPENCLAW_STATE_DIR") or os.path.join(env.get("OPENCLAW_HOME") or "~", folder)
    path = env.get("OPENCLAW_CONFIG_PATH") or os.path.join(state, "openclaw.json")
    return os.path.expanduser(path)


def read(path: str, env: Mapping[str, str] = os.environ) -> OpenClawConfig:
    """Read the file, in its old form (`agents.list`) or its new one (`agents.entries`)."""
    try:
        settings = _Loader(path, env).load(Path(path), ())
        with explained(path):
            return _config(_checked(settings, dict, "its top level") or {})
    except RecursionError:
        raise Invalid(f"{path} is nested too deeply.", code="unreadable_file") from None


def agent_of(entry: Mapping[str, Any], id: str) -> OpenClawAgent:
    """Return the agent that one entry describes."""
    identity = _checked(entry.get("identity"), dict, f"the identity of {id}") or {}
    return OpenClawAgent(
        id=id,
        name=str(identity.get("name") or entry.get("name") or id),
        emoji=str(identity.get("emoji") or ""),
        workspace=str(entry.get("workspace") or ""),
        model=entry.get("model") or "",
    )


def _config(settings: dict[str, Any]) -> OpenClawConfig:
    entries = list((_at(settings, "agents.entries", dict) or {}).items())
    if not entries:
        for entry in _at(settings, "agents.list", list) or []:
            id = (_checked(entry, dict, "an entry of agents.list") or {}).get("id")
            if not (id and isinstance(id, str)):
                raise disk.Unreadable("has an entry in agents.list with no id")
            entries.append((id, entry))
    allow = _at(settings, "tools.agentToAgent.allow", list) or []
    return OpenClawConfig(
        settings=settings,
        agents=tuple(
            agent_of(_checked(entry, dict, f"the agent {id}") or {}, id.strip())
            for id, entry in entries
        ),
        enabled=_at(settings, "tools.agentToAgent.enabled", bool) is not False,
        allow=tuple(_checked(e, str, "an entry of tools.agentToAgent.allow") or "" for e in allow),
        visibility=_at(settings, "tools.sessions.visibility", str) or "all",
    )


def _at(settings: dict[str, Any], path: str, shape: type[T]) -> T | None:
    parent, _, key = path.rpartition(".")
    holder = (_at(settings, parent, dict) or {}) if parent else settings
    return _checked(holder.get(key), shape, path)


def _checked(value: object, shape: type[T], what: str) -> T | None:
    if value is None or isinstance(value, shape):
        return value
    raise disk.Unreadable(f"has {value!r:.40} as {what}, which must be {_SHAPES[shape]}")


def _matches(entry: str, agent: str) -> bool:
    if "*" not in entry:
        return bool(entry) and entry in (agent, agent.lower())
    return fnmatchcase(agent.lower(), re.sub(r"([?\[])", r"[\1]", entry.lower()))


class _Loader:
    """Follows `$include`, and fills in `${VARIABLE}`."""

    def __init__(self, path: str, env: Mapping[str, str]) -> None:
        more = env.get("OPENCLAW_INCLUDE_ROOTS", "").split(os.pathsep)
        folders = (os.path.dirname(path) or ".", *filter(None, more))
        self._roots = [os.path.realpath(os.path.expanduser(folder)) for folder in folders]
        self._env = env
        self._includes = 0

    def load(self, file: Path, within: tuple[Path, ...]) -> Any:
        with explained(str(file)):
            return self._expand(_parse(file), (*within, file))

    def _expand(self, value: Any, files: tuple[Path, ...]) -> Any:
        if isinstance(value, str):
            value = _join_surrogates(value)
            return _VARIABLE.sub(lambda f: f[0][1:] if f[1] else self._env.get(f[2]) or f[0], value)
        if isinstance(value, list):
            return [self._expand(item, files) for item in value]
        if not isinstance(value, dict):
            return value
        own = {
            _join_surrogates(k): self._expand(item, files)
            for k, item in value.items()
            if k != "$include"
        }
        if "$include" not in value:
            return own
        included: Any = {}
        named = value["$include"]
        for name in named if isinstance(named, list) else [named]:
            included = _merged(included, self.load(self._included(name, files), files))
        return _merged(included, own) if own else included

    def _included(self, name: object, files: tuple[Path, ...]) -> Path:
        if not (isinstance(name, str) and name.isprintable()):
            raise disk.Unreadable(f"has {name!r:.40} as an $include, which must be a path")
        file = Path(os.path.realpath(files[-1].parent / name))
        self._includes += 1
        if not any(map(file.is_relative_to, self._roots)):
            raise disk.Unreadable(f"includes {file}, which is outside OpenClaw's folder")
        if not os.path.exists(file):
            raise disk.Unreadable(f"includes {file}, which does not exist")
        if len(files) > _DEEPEST_INCLUDE or self._includes > _MOST_INCLUDES:
            raise disk.Unreadable(f"includes {file} in a circle, or too deeply")
        return file


def _parse(file: Path) -> Any:
    facts = file.stat()
    if not stat.S_ISREG(facts.st_mode) or facts.st_size > _LARGEST:
        raise disk.Unreadable("is not an ordinary file of up to 2 MiB")
    text = text_of(file.read_bytes()).rstrip()
    if not text:  # If it counted as no settings, a failed save would lift the allow list.
        raise disk.Unreadable("is empty")
    try:
        return json.loads(text)
    except ValueError:
        import json5  # It is far slower, so it is used only when it is needed.

    try:
        return json5.loads(text)
    except ValueError as error:
        fault = str(error).replace("<string>:", "line ")
        raise disk.Unreadable(f"is not valid JSON5 ({fault})") from None


def _join_surrogates(text: str) -> str:
    """Join surrogate pairs. json5 leaves the two halves of an escaped emoji apart."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _merged(earlier: Any, later: Any) -> Any:
    if isinstance(earlier, list) and isinstance(later, list):
        return earlier + later
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | {key: _merged(earlier.get(key), item) for key, item in later.items()}
    return later
