"""The settings with which a woken thread of Codex is started or resumed. No file is changed."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentpost.hosts.connection import Connection
from agentpost.hosts.driver import MailTools
from agentpost.hosts.json_lines import Json
from agentpost.hosts.program import Outage

_ALWAYS = {
    # The post office is better at waiting for a model, and only mail may start a turn.
    "features": {"unbounded_connection_retries": False, "goals": False},
    "thread_unload_delay_secs": 0,
}
_OTHER_TOOLS = (
    *("shell_tool", "multi_agent", "view_image"),
    *("apps", "plugins", "image_generation", "sleep_tool"),
)
_MAIL_TOOLS_ONLY: Json = {
    "approval_policy": "never",
    "sandbox_mode": "read-only",
    "web_search": "disabled",
    "agents": {"enabled": False},
    "features": dict.fromkeys(_OTHER_TOOLS, False),
}
_SANDBOXES = {"workspaceWrite": "workspace-write", "dangerFullAccess": "danger-full-access"}
_OUR_HOOK = "agentpost.hosts.hook"
# The name under which Codex files the hooks that come with a thread's settings.
_THREAD_LAYER = "/<session-flags>/config.toml"


@dataclass(frozen=True)
class Places:
    """Codex's own folder, the file of the agent's profile, and git's folders of its work tree."""

    home: Path
    profile: Path | None
    repository: Sequence[str]


class Overrides:
    """What is laid over the settings that are `in_force`, of which Codex has listed the `hooks`.

    The app server takes no --profile, so the settings in the profile's file are a part of it.
    """

    def __init__(
        self, connection: Connection, in_force: Json, hooks: Sequence[Json], places: Places
    ) -> None:
        profile = places.profile
        own = _read(profile) if profile else {}
        servers = {*(in_force.get("mcp_servers") or ()), *own.get("mcp_servers", ())}
        self._no_servers = {"mcp_servers": {name: {"enabled": False} for name in servers}}
        # Our hooks are for terminals, and each would start Python.
        states = {
            hook["key"]: {"enabled": False}
            for hook in hooks
            if _OUR_HOOK in (hook.get("command") or "")
        }
        known = _merged(in_force.get("hooks") or {}, own.get("hooks", {})).get("state", {})
        for place in _places_of_users_hooks(own.get("hooks", {})):
            if state := known.get(f"{profile}:{place}"):  # Its user has trusted it, or has not.
                states[f"{_THREAD_LAYER}:{place}"] = state
        limits: list[Json] = (
            [_MAIL_TOOLS_ONLY, self._no_servers] if connection.mail_tools_only else []
        )
        if connection.role.model:
            limits.append({"model": connection.role.model})
        if connection.role.may_run:  # Or the sandbox would stop a `git commit` that is allowed.
            sandbox = _merged(in_force, own).get("sandbox_workspace_write") or {}
            roots = [*(sandbox.get("writable_roots") or ()), *places.repository]
            limits.append({"sandbox_workspace_write": {"writable_roots": roots}})
            # A login shell can reset PATH, and those commands would then be other programs.
            limits.append({"allow_login_shell": False})
        self._common = _merged(own, _ALWAYS, {"hooks": {"state": states}}, *limits)

    def for_thread(self, tools: MailTools) -> Json:
        """Return those of a thread that is to work."""
        command, *args = tools.stdio_command
        # Codex merges this with the entry that `connect` wrote, so it cannot have a URL instead.
        server = {"command": command, "args": args, "env": tools.variables, "enabled": True}
        server |= {"required": True, "default_tools_approval_mode": "approve"}
        shell = {"shell_environment_policy": {"set": tools.variables}}
        return _merged(self._common, {"mcp_servers": {"agentpost": server}}, shell)

    def for_trial(self) -> Json:
        """Those of a thread that only shows what a new one would be given, and starts nothing."""
        return _merged(self._common, self._no_servers, {"features": {"hooks": False}})


def rights_of(connection: Connection) -> Json:
    """Return the parameters with which Codex asks about all that the agent's role decides."""
    role = connection.role
    if connection.mail_tools_only or not role.limits_rights():
        return {}
    if role.may_run:  # It then asks about each command and each patch.
        return {
            "approvalPolicy": "untrusted",
            "approvalsReviewer": "user",
            "sandbox": "workspace-write",
        }
    return {"approvalPolicy": "on-request", "approvalsReviewer": "user", "sandbox": "read-only"}


def like_new_thread(trial: Json, overrides: Json, rights: Json) -> Json:
    """The parameters that give a resumed thread the model and the rights of the thread `trial`.

    It would otherwise keep those of its last turn, even a grant that the user has taken back.
    The `rights` of its role come first.
    """
    names = ("model", "modelProvider", "approvalPolicy", "approvalsReviewer")
    params = {name: trial[name] for name in names}
    if rights:
        return params | rights | {"config": overrides}
    if permissions := trial.get("activePermissionProfile"):
        return params | {"config": overrides | {"default_permissions": permissions["id"]}}
    sandbox = _SANDBOXES.get(trial["sandbox"]["type"], "read-only")
    return params | {"config": overrides, "sandbox": sandbox}


def _read(profile: Path) -> Json:
    try:
        found: Json = json.loads(json.dumps(tomllib.loads(profile.read_text("utf-8")), default=str))
    except (OSError, ValueError) as error:
        raise Outage(f"Cannot use Codex's profile in {profile}: {error}.") from None
    return found


def _places_of_users_hooks(hooks: Json) -> Iterator[str]:
    """Return how Codex names each hook within its file, such as `pre_tool_use:0:0`."""
    for event, groups in hooks.items():
        name = re.sub("(?<=.)(?=[A-Z])", "_", event).lower()
        for i, group in enumerate(groups if isinstance(groups, list) else ()):
            for j, hook in enumerate(group.get("hooks", ())):
                if _OUR_HOOK not in hook.get("command", ""):
                    yield f"{name}:{i}:{j}"


def _merged(*layers: Mapping[str, Any]) -> Json:
    whole: Json = {}
    for layer in layers:
        for key, value in layer.items():
            is_table = isinstance(value, Mapping) and isinstance(whole.get(key), Mapping)
            whole[key] = _merged(whole[key], value) if is_table else value
    return whole
