"""What connecting writes for the hosts that have plugins. No host is started."""

import itertools
from pathlib import Path

import pytest

from agentpost.client.address import open_desk
from agentpost.errors import Invalid
from agentpost.hosts import connecting
from agentpost.hosts.catalogue import HOSTS
from agentpost.hosts.connection import load

SETTINGS = {
    "hermes": (".hermes/config.yaml", "# my own note\nplugins:\n  enabled: [mine]\n"),
    "opencode": (".config/opencode/tui.jsonc", '{\n  // my own note\n  "plugin": ["mine"]\n}\n'),
    "openclaw": (".openclaw/openclaw.json", "{\n  // my own note\n  plugins: {allow: ['x']},\n}\n"),
}


@pytest.mark.slow
@pytest.mark.parametrize("host", SETTINGS)
def test_named_and_unnamed_connections_share_the_settings_and_leave_nothing(
    host, url, created, tmp_path, monkeypatch
):
    monkeypatch.setattr(HOSTS[host], "verify", lambda _: None)
    monkeypatch.setattr(connecting, "_program", lambda *_: "/nowhere")
    name, text = SETTINGS[host]
    file = Path.home() / name
    file.parent.mkdir(parents=True)
    file.write_text(text)
    for order in itertools.permutations(["", "bob", "eve"] if host == "opencode" else ["", "bob"]):
        made = [connecting.describe(host, url, agent, folder=tmp_path) for agent in order]
        for each in made:
            connecting.connect(each, open_desk(url, None) if each.agent else None)
        # In OpenClaw, a table that the first has added stays if that one is not the last to leave.
        for each in reversed(made) if host == "openclaw" else made:
            assert "agentpost" in file.read_text()
            assert list(file.parent.glob("**/agentpost*/link.*"))
            connecting.remove(load(Path(each.state)))
        assert file.read_text() == text
        assert [path for path in file.parent.rglob("*") if path.is_file()] == [file]


@pytest.mark.parametrize("host", ["gemini", "qwen", "acp"])
def test_a_host_whose_terminals_cannot_be_reached_asks_for_a_name(host, tmp_path):
    with pytest.raises(Invalid) as refused:
        connecting.describe(host, "", "", folder=tmp_path)
    assert HOSTS[host].no_terminals in refused.value.message
    assert f"connect {host} --as NAME" in refused.value.hint
