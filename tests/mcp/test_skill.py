"""The skill that ships in the package says only what works."""

import re
import shlex
from importlib import resources

import pytest
from ruamel.yaml import YAML

from agentpost.mcp.tools import TOOLS

SKILL = resources.files("agentpost").joinpath("skills/agentpost/SKILL.md").read_text("utf-8")


def test_it_is_short_and_its_description_names_every_tool():
    head = YAML(typ="safe").load(SKILL.split("---\n")[1])
    assert head["name"] == "agentpost"
    assert len(head["description"]) <= 1024
    assert ", ".join(TOOLS) in head["description"]
    assert len(SKILL.encode()) < 4000


def test_every_skill_has_only_the_front_matter_that_the_format_allows():
    allowed = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
    for folder in resources.files("agentpost").joinpath("skills").iterdir():
        text = folder.joinpath("SKILL.md").read_text("utf-8")
        head = YAML(typ="safe").load(text.split("---\n")[1])
        assert (head["name"], head.keys() - allowed) == (folder.name, set())


@pytest.mark.slow
def test_its_commands_run_in_their_order(cli, office, alice, bob, carol):
    office.join("dave")
    known, printed = {}, {}
    for line in SKILL.split("```sh\n")[1].split("```")[0].splitlines():
        _, *words = (known.get(word, word) for word in shlex.split(line))
        if words[0] == "ask":
            asking = cli.start(*words)
            carol.receive(wait=60)[0].reply("Green.")
            printed["ask"] = asking.communicate()[0]
            continue
        printed[words[0]] = text = cli(*words).stdout
        for name, pattern in (("ID", r"Sent (\w+) to "), ("CLAIM", r"Claim (\S+) lasts")):
            if found := re.search(pattern, text):
                known[name] = found[1]
        if "CLAIM" in known:
            known.setdefault("TASK", known["CLAIM"])
    assert "Run the tests." in printed["tasks"]
    assert "replied" in printed["status"]
    assert all("Two bugs" in printed[command] for command in ("inbox", "thread", "search"))
    assert printed["ask"] == "Green.\n"
