"""What Gemini CLI says over ACP beyond the protocol's own meaning."""

from __future__ import annotations

import json
import re
import sys
import threading
from dataclasses import replace
from pathlib import Path

from agentpost.hosts import rights, settings
from agentpost.hosts.acp.driver import AcpDriver, AcpSession
from agentpost.hosts.acp.tool_calls import Json, dig, edited_paths
from agentpost.hosts.events import End, Usage
from agentpost.hosts.json_lines import RpcError
from agentpost.hosts.program import Outage, SessionLost, TurnFailed

# Gemini CLI sends this as a thought of its model, which may well be down.
_RETRY = re.compile(r"\[Retry \d+/\d+\] (.*)\. Retrying in (\d+)s\.\.\.", re.DOTALL)
_SYSTEM_FOLDERS = {
    "darwin": "/Library/Application Support/GeminiCli",
    "win32": "C:/ProgramData/gemini-cli",
}


class GeminiSession(AcpSession):
    """Each whole model call ends in its usage, which is how one that broke off is known."""

    without_tools = "The folder must be trusted: run `gemini` there, and say that you trust it."
    answers_pings = True

    _is_in_call = _states_usage = _was_refused = False

    def prompt(self, text: str) -> None:
        self._is_in_call = self._was_refused = False
        super().prompt(text)

    def interrupt(self) -> None:
        """Ends the process. Cancelling would erase the turn, with the tools that have run."""
        self.emit(self._no_answer("The turn was cancelled."))
        threading.Thread(target=self.close, daemon=True).start()

    def is_forgotten(self) -> bool:
        """Each Gemini CLI that starts deletes the files of sessions that have had no prompt."""
        home = Path(self._launch.env.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")
        return not any(home.glob(f"tmp/*/chats/session-*-{str(self.id)[:8]}.json*"))

    def _arguments(self) -> list[str]:
        role = self._launch.connection.role
        arguments = ["--model", role.model] if role.model else []
        tools = ["run_shell_command"] if role.may_run is not None else []
        tools += ["write_file", "replace"] if role.may_edit is not None else []
        if not tools:
            return arguments
        # Only an administrator's policy outranks all that the user's settings allow.
        if _has_admin_policies():
            raise Outage(
                "Gemini CLI: this machine has policies of its administrator, so may_edit and "
                "may_run cannot be enforced. Leave them out."
            )
        policy = self.spec.scratch / "role.toml"
        rule = f'toolName = {json.dumps(tools)}\ndecision = "ask_user"\npriority = 999\n'
        policy.write_text(f"[[rule]]\n{rule}")
        return [*arguments, "--admin-policy", str(policy)]

    def _role_allows(self, call: Json) -> bool:
        connection = self._launch.connection
        if call.get("kind") == "execute":  # The title of such a call is its whole command.
            return rights.may_run(connection.role, call["title"])
        return call.get("kind") == "edit" and rights.may_edit(connection, edited_paths(call))

    def _on_update(self, update: Json) -> None:
        kind = update["sessionUpdate"]
        if dig(update, "_meta", "retry"):
            self._is_in_call = True
            self._forget_words()
        if kind == "agent_message_chunk":
            self._is_in_call |= self._states_usage  # Behind a proxy, no call may state any.
        retry = _RETRY.fullmatch(str(dig(update, "content", "text")))
        if retry and kind == "agent_thought_chunk":
            self._waits.add(int(retry[2]), retry[1])
        else:
            super()._on_update(update)

    def _on_usage(self, update: Json) -> None:
        self._is_in_call, self._states_usage = False, True
        self._count(Usage(update["used"]))

    def _ending(self, response: Json) -> End:
        end = super()._ending(response)
        if thinking := dig(response, "usage", "thoughtTokens"):  # No other figure includes them.
            self._count(Usage(thinking))
        if response["stopReason"] == "max_tokens":  # It says this only of a context that is full.
            return End(error=SessionLost("The session no longer fits the model's context."))
        if self._is_in_call and not end.error:
            return self._no_answer("The model's answer broke off.")
        return end

    def _failure(self, error: RpcError) -> TurnFailed:
        self._was_refused = True
        return super()._failure(error)

    def _finish(self, end: End) -> None:
        """If a turn's first model call fails, Gemini CLI takes the prompt out of its history."""
        is_dropped = (self._was_refused or self._is_in_call) and not self._has_called_tools
        super()._finish(replace(end, prompt_kept=not is_dropped))


class GeminiDriver(AcpDriver):
    """Keeps sessions of `gemini --acp` open."""

    session_type = GeminiSession

    def settings_files(self) -> list[Path]:
        home = Path(self.launch.env.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")
        folder = Path(self.launch.folder)
        files = [home / "trustedFolders.json", folder / ".env", folder / "GEMINI.md"]
        for place in (home, folder / ".gemini"):
            files += [place / "settings.json", place / ".env", place / "GEMINI.md"]
            files += sorted(place.glob("policies/*.toml"))
        return files


def _has_admin_policies() -> bool:
    """Gemini CLI would then ignore our policy, or put it in the place of the administrator's."""
    folder = Path(_SYSTEM_FOLDERS.get(sys.platform, "/etc/gemini-cli"))
    named = settings.read(folder / "settings.json", "json5").get("adminPolicyPaths")
    return bool(named) or any(folder.glob("policies/*.toml"))
