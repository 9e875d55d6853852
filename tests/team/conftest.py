"""Project folders, in which the real command runs with no AGENTPOST_URL."""

import json
import textwrap

import pytest

from tests.driving import Command


class Project:
    def __init__(self, folder, command):
        self.folder, self.command = folder, command
        self.file = folder / "agentpost.toml"
        folder.mkdir(parents=True)

    def write(self, text):
        self.file.write_text(textwrap.dedent(text), encoding="utf-8")
        return self

    def __call__(self, *words, **options):
        return self.command(*words, **{"cwd": self.folder, **options})

    def json(self, *words, **options):
        return self.command.json(*words, **{"cwd": self.folder, **options})

    def set_up(self, **options):
        """Runs `up` without serving, and returns what it changed."""
        return [each["what"] for each in self.json("up", "--unit", **options)["changes"]]

    def up(self, *words):
        """Starts `up`. Returns its process, and what it said once it was serving."""
        process = self.command.start("up", "--json", *words, cwd=self.folder)
        said = json.loads(process.stdout.readline())
        assert "error" not in said, said
        return process, said

    def ask(self, agent, text):
        return self("ask", agent, text, "--as", "me", "--timeout", "120").stdout.strip()


@pytest.fixture
def new_project(tmp_path):
    with Command("") as command:
        yield lambda path: Project(tmp_path.resolve() / path, command)


@pytest.fixture
def project(new_project):
    return new_project("shop")
