"""A place where real hosts can run: only loopback, a private home, no inherited environment.

A holder process makes the network namespace and hands back a socket that listens inside it, so
the scripted model runs in the test's own process. Everything else is started inside.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import agentpost
from tests.driving import AGENTPOST, eventually
from tests.hosts.model import Model

HOSTS = ("claude", "codex", "hermes", "openclaw")
ACP_HOSTS = ("opencode", "qwen", "gemini")
TIMEOUT = 240
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
INSTALLED = Path(os.environ.get("AGENTPOST_TEST_HOSTS") or _CACHE / "agentpost-test-hosts")

_HOLDER = """
import socket, subprocess
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
test, listener = socket.socket(fileno=0), socket.create_server(("127.0.0.1", 0))
socket.send_fds(test, [b"."], [listener.fileno()])
listener.close()
test.recv(1)
"""


class Sandbox:
    """The hosts, each pointed at the scripted `model`, under the folder `root`."""

    def __init__(self, root: Path) -> None:
        for host in HOSTS:
            assert (INSTALLED / "bin" / host).exists(), f"No {host}: run tests/hosts/install.sh"
        self.root, self.home, self.folder = root, root / "home", root / "work"
        for folder in (self.home, self.folder, root / "tmp"):
            folder.mkdir(parents=True)
        self._line, theirs = socket.socketpair()
        with theirs:
            holder = subprocess.Popen(
                ["unshare", "--map-root-user", "--net", sys.executable, "-c", _HOLDER],
                stdin=theirs,
                env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"},
            )
        _, (listener,), _, _ = socket.recv_fds(self._line, 1, 1)
        self._started: list[subprocess.Popen] = [holder]
        self._namespace = os.readlink(f"/proc/{holder.pid}/ns/net")
        assert self._namespace != os.readlink("/proc/self/ns/net")
        self.model = Model(socket.socket(fileno=listener))
        self._enter = ["nsenter", f"--target={holder.pid}", "--user", "--net"]
        self._enter.append("--preserve-credentials")
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{INSTALLED / 'bin'}:/usr/bin:/bin",
            "TMPDIR": str(root / "tmp"),
            "LANG": "C.UTF-8",
            "ANTHROPIC_BASE_URL": self.model.url("claude"),
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "SCRIPTED_KEY": "dummy",
            "NODE_COMPILE_CACHE": str(INSTALLED / "compiled"),
        }
        self.log = self.write(root / "log", "")
        self.url = str(self.home / ".agentpost")
        self.office = agentpost.connect(self.url)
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
                # Or Qwen Code has the model take notes after each turn.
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

    @staticmethod
    def write(path: Path, text: str) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def run(
        self, *command: str, input: str = "", folder: Path | None = None
    ) -> subprocess.CompletedProcess[str]:
        """Runs a command to its end."""
        return subprocess.run(
            [*self._enter, *command],
            env=self.env,
            cwd=folder or self.folder,
            input=input,
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
        )

    def agentpost(self, *words: str, status: int = 0, folder: Path | None = None) -> str:
        """Runs `agentpost`, checks its exit status, and returns all that it printed."""
        done = self.run(*AGENTPOST, *words, folder=folder)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done.stdout + done.stderr

    def start(self, *command: str) -> subprocess.Popen:
        """Starts a command that runs until it is stopped. What it prints goes to `log`."""
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [*self._enter, *command],
                env=self.env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self._started.append(process)
        return process

    def serve(self, *words: str) -> subprocess.Popen:
        """Starts `agentpost run`."""
        return self.start(*AGENTPOST, "run", *words)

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

    def processes(self) -> dict[int, bytes]:
        """The command line of all that lives in the namespace, and so was started here."""
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.readlink(entry / "ns/net") == self._namespace:
                    found[int(entry.name)] = (entry / "cmdline").read_bytes()
        return found

    def close(self) -> None:
        """Ends what was started here."""
        while left := self.processes():
            for pid in left:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        for process in self._started:
            process.wait()
        self.office.close()
        self.model.shutdown()
        self.model.server_close()
        self._line.close()
