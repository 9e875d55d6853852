"""What an agent runs in, and its role, as people are shown them."""

import pytest

from agentpost.office.agents import profiles
from agentpost.office.agents.profiles import Role
from agentpost.office.values.model import Caller


@pytest.mark.stores("sqlite", "postgres", "http")
@pytest.mark.parametrize("may_run", [None, (), ("git add", "make")])
def test_a_profile_is_shown_until_it_is_taken_back(office, desk, bob, may_run):
    role = Role(agent="bob", instructions="先写测试", may_edit=False, may_run=may_run)
    desk.speaking_as("bob").call(profiles.set_profile, "claude", "sonnet", "/srv/shop", role)
    (shown,) = office.agents()
    assert (shown.host, shown.model, shown.workdir) == ("claude", "sonnet", "/srv/shop")
    assert desk.call(profiles.roles) == (role,)
    desk.speaking_as("bob").call(profiles.set_profile)
    assert (office.agents()[0].host, desk.call(profiles.roles)) == ("", ())


def test_an_agents_token_reads_no_other_agents_instructions(desk, alice, bob):
    for name in ("alice", "bob"):
        desk.speaking_as(name).call(profiles.set_profile, role=Role(agent=name))
    hers = desk.acting_for(Caller(agent="alice", operator=False))
    assert [role.agent for role in hers.call(profiles.roles)] == ["alice"]
