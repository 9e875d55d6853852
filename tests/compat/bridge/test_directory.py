from asyncio import run

import pytest

from bridge_api import AgentBridge
from bridge_core import BridgeCore, BridgeError, BridgeErrorCode


def code_of(bridge, target):
    return run(bridge.broadcast([target], "hello"))[target].error.code


def test_the_agents_of_openclaw_are_listed_with_their_permission(configure, su_er):
    configure(enabled=True, allow=["main", "su-er"])
    bridge = AgentBridge()
    assert [(a["id"], a["is_allowed"]) for a in bridge.list_agents()] == [
        ("main", True),
        ("su-er", True),
        ("tuan", False),
    ]
    expected = {"id": "su-er", "name": "SU-ER", "emoji": "🐙", "is_allowed": True}
    assert bridge.get_agent("su-er") == expected
    assert bridge.get_agent("nobody") is None
    assert bridge.get_stats()["allowed_agents"] == ["main", "su-er"]


def test_both_ends_must_be_allowed(configure, office):
    configure(allow=["main", "su-er"])
    assert code_of(AgentBridge("main"), "tuan") is BridgeErrorCode.PERMISSION_DENIED
    assert code_of(AgentBridge("tuan"), "main") is BridgeErrorCode.PERMISSION_DENIED
    with pytest.raises(BridgeError, match="PERMISSION_DENIED"):
        run(AgentBridge().start_conversation("tuan"))
    assert not any(agent.unread for agent in office.agents())


def test_an_agent_outside_openclaw_is_reached_only_if_the_allow_list_names_it(configure, listen):
    listen("coder")
    configure()
    bridge = AgentBridge()
    assert code_of(bridge, "coder") is BridgeErrorCode.AGENT_NOT_FOUND
    configure(allow=["main", "cod*"])
    bridge.core.reload_config()
    assert run(bridge.ask("coder", "hi")) == "re: hi"


def test_a_file_with_only_an_allow_list_reaches_agents_of_the_post_office(configure, listen):
    listen("su-er")
    configure(agents=(), enabled=True, allow=["main", "su-er"])
    assert run(AgentBridge().ask("su-er", "hi")) == "re: hi"


def test_without_a_file_the_allow_list_of_the_post_office_applies(bridge, office, su_er):
    office.join("tuan")
    office.configure("allow", "main:su-er")
    assert bridge.core.get_allowed_agents() == ["main", "su-er"]
    assert not bridge.core.check_permission("main", "tuan")
    assert code_of(bridge, "tuan") is BridgeErrorCode.PERMISSION_DENIED


def test_settings_that_cannot_be_used_are_a_config_error(configure, tmp_path):
    file = configure(enabled=False)
    with pytest.raises(BridgeError, match=r"CONFIG_ERROR.*enabled is false"):
        AgentBridge()
    file.write_text("{\n agents: [,")
    with pytest.raises(BridgeError, match=r"CONFIG_ERROR.*openclaw.json.*line 2"):
        AgentBridge()
    with pytest.raises(BridgeError, match=r"CONFIG_ERROR.*does not exist"):
        BridgeCore(tmp_path / "absent.json")
