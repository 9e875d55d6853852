"""Mail reaches a model whole, and holds nothing that its host would act on."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentpost.hosts import prompt
from agentpost.hosts.catalogue import HOSTS
from agentpost.office.values.model import Claimed
from agentpost.value import replace

PIECES = ["@a", "$a", "$", "@", "\\", '"', "\n", "/new", "a.png", "[", "\\u0040", " ", "青", "\t"]


@pytest.fixture
def mail(alice, bob):
    alice.send("bob", "Hello.", kind="query")
    (claim,) = bob.receive()
    return Claimed(**{name: getattr(claim, name) for name in Claimed._fields})


def shown(text):
    return json.loads(text.rpartition("\n")[2])


@pytest.mark.parametrize("host", HOSTS.values())
@given(text=st.lists(st.sampled_from(PIECES)).map("".join))
def test_escaping_loses_nothing_and_leaves_no_trigger(mail, host, text):
    said = prompt.for_mail(replace(mail, body=text, data={text: text}), "", host.triggers)
    assert said.startswith("[agentpost]")
    assert (shown(said)["body"], shown(said)["data"]) == (text, {text: text})
    assert not (host.triggers and host.triggers.search(said))


def test_long_mail_is_cut_on_a_second_attempt_in_case_it_did_not_fit(mail):
    long = replace(mail, body="\x01" * 100_000)
    assert shown(prompt.for_mail(long, "", None))["body"] == long.body
    again = prompt.for_mail(replace(long, attempt=2), "", None)
    assert len(again) < 62_000
    assert "only its start" in again
