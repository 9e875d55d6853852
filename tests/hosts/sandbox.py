"""A namespace in which the real hosts are set up, each with a scripted model."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path

from tests.driving import eventually
from tests.namespace import TIMEOUT, Namespace

HOSTS = ("claude", "codex", "hermes", "openclaw")
ACP_HOSTS = ("opencode", "qwen", "gemini")
SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/config.toml",
    "hermes": ".hermes/config.yaml",
    "openclaw": ".openclaw/openclaw.json",
    "opencode": ".config/opencode/opencode.json",
    "qwen": ".qwen/settings.json",
    "gemini": ".gemini/settings.json",
}
"""The file under the home folder in which each host's user keeps their settings."""
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
INSTALLED = Path(os.environ.get("AGENTPOST_TEST_HOSTS") or _CACHE / "agentpost-test-hosts")


class Sandbox(Namespace):
    """The hosts, each pointed at the scripted `model`, under the folder `root`."""

    def __init__(self, root: Path) -> None:
        assert (INSTALLED / "bin/claude").exists(), "No hosts: run tests/hosts/install.sh"
        super().__init__(root, INSTALLED / "bin")
        self.env |= {
            "ANTHROPIC_BASE_URL": self.model.url("claude"),
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "SCRIPTED_KEY": "dummy",
            "NODE_COMPILE_CACHE": str(INSTALLED / "compiled"),
        }
        self._configure()

    def _configure(self) -> None:
        self.write(
            self.home / ".codex/config.toml",
            '# my own note\nmodel = "scripted"\nmodel_provider = "scripted"\n'
            "check_for_update_on_startup = false\n\n[analytics]\nenabled = false\n\n"
            '[model_providers.scripted]\nname = "scripted"\nenv_key = "SCRIPTED_KEY"\n'
            f'base_url = "{self.model.url("codex")}/v1"\nstream_max_retries = 0\n'
            "request_max_retries = 0\n",
        )
        self.add_hermes("hermes", self.home / ".hermes")
        providers = {
            agent: {
                "baseUrl": f"{self.model.url(agent)}/v1",
                "apiKey": "dummy",
                "api": "openai-completions",
                "models": [
                    {"id": "m", "name": "m", "contextWindow": 10**6, "input": ["text", "image"]}
                ],
            }
            for agent in ("main", "work")
        }
        openclaw = {
            "models": {"providers": providers},
            "agents": {
                "ownership": "explicit",
                "defaults": {"heartbeat": {"every": "0m"}},
                "entries": {agent: {"model": f"{agent}/m"} for agent in providers},
            },
            "gateway": {"mode": "local", "auth": {"mode": "token", "token": "dummy"}},
            "memory": {"search": {"enabled": False}},
        }
        text = "// my own note\n" + json.dumps(openclaw, indent=2) + "\n"
        self.write(self.home / ".openclaw/openclaw.json", text)

    def add_acp_hosts(self) -> None:
        """Puts OpenCode, Qwen Code and Gemini CLI on PATH, pointed at the scripted model."""
        for host in ACP_HOSTS:
            assert (INSTALLED / "acp" / host).exists(), f"No {host}: run tests/hosts/install.sh"
        self.env["PATH"] += f":{INSTALLED / 'acp'}"
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url('opencode')}/v1", "apiKey": "dummy"},
            "models": {"m": {"limit": {"context": 10**6, "output": 8000}}},
        }
        provider["models"]["m"]["cost"] = {"input": 1, "output": 1}  # dollars a million
        opencode = {"model": "s/m", "provider": {"s": provider}, "permission": {"bash": "ask"}}
        opencode |= {"autoupdate": False, "share": "disabled"}
        self.write(self.home / ".config/opencode/opencode.json", json.dumps(opencode))
        for off in ("MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
            self.env[f"OPENCODE_DISABLE_{off}"] = "1"
        for host, login in {"qwen": "openai", "gemini": "gemini-api-key"}.items():
            settings = {
                "security": {"auth": {"selectedType": login}, "folderTrust": {"enabled": False}},
                "privacy": {"usageStatisticsEnabled": False},
                "general": {"enableAutoUpdate": False},
                # Or Qwen Code has the model judge tool calls, suggest prompts and take notes.
                "tools": {"approvalMode": "default"},
                "ui": {"enableFollowupSuggestions": False},
                "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False},
            }
            self.write(self.home / f".{host}/settings.json", json.dumps(settings))
        self.write(
            self.home / ".qwen/.env",
            f"OPENAI_API_KEY=dummy\nOPENAI_MODEL=m\nOPENAI_BASE_URL={self.model.url('qwen')}/v1\n",
        )
        self.env |= {"GEMINI_API_KEY": "dummy", "GEMINI_MODEL": "gemini-2.5-pro"}
        self.env["GOOGLE_GEMINI_BASE_URL"] = self.model.url("gemini")

    def add_hermes(self, agent: str, home: Path) -> None:
        """Makes a Hermes profile in `home`, whose model follows the script of `agent`."""
        self.write(
            home / "config.yaml",
            "# my own note\nmodel:\n  provider: custom\n  default: m\n  api_key: dummy\n"
            f"  base_url: {self.model.url(agent)}/v1\n  context_length: 1000000\n"
            "security:\n  allow_lazy_installs: false\n",
        )

    def trust_codex_hooks(self) -> None:
        """Records what a person's "Trust all" in Codex's terminal does."""
        hello = {"clientInfo": {"name": "test", "version": "1"}}
        calls = [{"id": 1, "method": "initialize", "params": hello}, {"method": "initialized"}]
        calls.append({"id": 2, "method": "hooks/list", "params": {}})
        with subprocess.Popen(
            [*self._enter, "codex", "app-server"],
            env=self.env,
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as server:
            print(*map(json.dumps, calls), sep="\n", file=server.stdin, flush=True)
            listed = next(each for each in map(json.loads, server.stdout) if each.get("id") == 2)
        with (self.home / ".codex/config.toml").open("a") as file:
            for hook in listed["result"]["data"][0]["hooks"]:
                file.write(f'\n[hooks.state."{hook["key"]}"]\n')
                file.write(f'trusted_hash = "{hook["currentHash"]}"\n')

    def start_gateway(self) -> None:
        """Starts OpenClaw's gateway, and waits until it takes turns."""
        self.start("openclaw", "gateway", "run")
        eventually(lambda: "[gateway] ready" in self.log.read_text(), TIMEOUT)
