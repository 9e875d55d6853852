"""An environment for each framework, made from its pins, and a namespace in which to run it."""

import contextlib
import functools
import subprocess
import sys
from pathlib import Path

import pytest

from tests.namespace import Namespace
from tests.released.release import ROOT, uv

PINS = Path(__file__).with_name("pins")
NO_TELEMETRY = {
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "OTEL_SDK_DISABLED": "true",
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
}


class Environment:
    """A framework as its user has it, and then agentpost, installed with no extras and no lock."""

    def __init__(self, folder, framework):
        self.programs, self.python = folder / "bin", str(folder / "bin/python")
        self.options = ["--no-config", "--python", self.python]
        uv("venv", "--no-project", "--python", sys.executable, folder)
        (self.packages,) = folder.glob("lib/*/site-packages")
        uv("pip", "sync", *self.options, PINS / f"{framework}.txt")
        self.before = self.versions()
        uv("pip", "install", *self.options, "--reinstall-package", "agentpost", ROOT)

    def versions(self):
        return dict(path.stem.split("-") for path in self.packages.glob("*.dist-info"))

    def run(self, code):
        done = subprocess.run([self.python, "-c", code], cwd="/", capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    """Gives the environment of a framework, by the name of its pins."""
    return functools.cache(lambda name: Environment(tmp_path_factory.mktemp(name), name))


@pytest.fixture
def isolated(tmp_path):
    """Gives a namespace with these programs, in which the model `writer` stands for OpenAI."""
    with contextlib.ExitStack() as stack:

        def make(programs):
            made = stack.enter_context(contextlib.closing(Namespace(tmp_path, programs)))
            stack.callback(lambda: print(made.log.read_text()))
            made.env |= NO_TELEMETRY | {"OPENAI_API_KEY": "dummy"}
            made.env["OPENAI_BASE_URL"] = f"{made.model.url('writer')}/v1"
            return made

        yield make
