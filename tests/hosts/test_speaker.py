"""Which agents can share a host's settings, and which of them a session is."""

from dataclasses import replace

import pytest

from agentpost.hosts import sharing
from agentpost.hosts.catalogue import host_of
from agentpost.hosts.connection import Connection, state_of
from agentpost.hosts.serving import _is_unchanged
from agentpost.hosts.settings import Edit
from agentpost.hosts.terminals import places


@pytest.fixture
def agent(tmp_path):
    def make(name, folder="a", url="office", host="codex", profile=""):
        (place := tmp_path / folder).mkdir(parents=True, exist_ok=True)
        return Connection(name, url, host, host, str(place), str(state_of(url, name)), profile)

    return make


@pytest.mark.parametrize(
    ("other", "collides"),
    [
        ({}, False),
        ({"url": "another", "folder": "b"}, False),
        ({"url": "another"}, True),
        ({"profile": "p"}, True),  # It would run the other's hooks too.
        ({"url": "another", "host": "claude"}, False),
    ],
)
def test_agents_collide_only_if_their_host_could_not_tell_them_apart(agent, other, collides):
    assert sharing.collide(agent("one"), agent("two", **other)) == collides


@pytest.mark.parametrize(
    ("folder", "named", "speaker"),
    [
        ("a", "", "one"),
        ("a/src", "TWO", "two"),
        ("a", "me", "one"),
        ("a/inner/src", "two", "inner"),
        ("ab", "", "one"),
        ("ab", "inner", "inner"),
    ],
)
def test_the_nearest_folder_decides_and_then_the_name(
    agent, monkeypatch, tmp_path, folder, named, speaker
):
    everyone = [agent("one"), agent("two"), agent("inner", "a/inner")]
    everyone = [replace(each, sharers=tuple(c.state for c in everyone)) for each in everyone]
    for each in everyone:
        each.save()
    monkeypatch.setenv("AGENTPOST_AGENT", named)
    assert places.place_of(host_of(everyone[0]), tmp_path / folder).speaker.agent == speaker


def test_a_waker_goes_on_when_another_agent_comes_to_share_its_settings(agent):
    alone = agent("one")
    joined = replace(alone, sharers=(alone.state, "two"), edits=(Edit("file", "text", "", ""),))
    assert _is_unchanged(alone, joined)
    assert not _is_unchanged(alone, replace(joined, approvals=True))
