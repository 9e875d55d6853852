"""What a Python programmer expects of the API's values, errors and blocks."""

import copy
import dataclasses
import pickle
from datetime import timedelta

import pytest

import agentpost
from agentpost.client.admin import prune

pytestmark = pytest.mark.stores("sqlite", "postgres", "http")


def test_a_claim_can_be_copied_and_its_fields_pickled(office, alice, bob):
    sent = alice.send("bob", "green?", kind="query", data={"build": [41]})
    (mail,) = bob.receive()

    twin, fields = copy.deepcopy(mail), pickle.loads(pickle.dumps(mail))

    assert copy.copy(mail) == twin == mail and twin.data is not mail.data
    assert isinstance(fields, agentpost.Message)
    assert dataclasses.asdict(fields) == dataclasses.asdict(mail)
    twin.progress("looking")
    bob.done(fields)
    assert office.status(sent.id).status == "done"


def test_values_and_errors_survive_pickling_and_values_stay_frozen(office, alice, bob):
    sent = alice.send("bob", "hello", attach=agentpost.File(name="a.txt", content=b"a"))
    with pytest.raises(agentpost.Timeout) as caught:
        alice.ask("bob", "there?", timeout=0)

    values = [sent, office.status(sent.id), office.thread(sent.id), office.agents(), alice.tasks()]
    error = pickle.loads(pickle.dumps(caught.value))

    assert pickle.loads(pickle.dumps(values)) == copy.deepcopy(values) == values
    assert (type(error), error.to_json()) == (agentpost.Timeout, caught.value.to_json())
    with pytest.raises(AttributeError):
        del sent.body


def test_a_block_is_the_cause_again_after_a_block_inside_it(alice, bob):
    alice.send_many([("bob", "outer"), ("bob", "inner")])
    outer, inner = bob.receive(limit=2)

    with outer:
        with inner:
            assert bob.send("alice", "one").cause == inner.id
        assert bob.send("alice", "two").cause == outer.id


def test_an_exception_that_cannot_be_shown_still_fails_the_claim(office, alice, bob):
    class Broken(Exception):
        def __str__(self):
            raise TypeError

    sent = alice.send("bob", "hello")

    with pytest.raises(Broken), bob.receive()[0]:
        raise Broken

    assert office.status(sent.id).deliveries[0].reason.startswith("Broken")


def test_a_rule_takes_a_timedelta(office, alice, bob):
    office.configure("lease", timedelta(minutes=2))
    alice.send("bob", "hello")

    assert bob.receive()[0].lease == 120


def test_a_key_outlives_the_pruning_of_the_thread_that_its_send_names(desk, alice, bob, later):
    thread = alice.send("bob", "one").id
    first = alice.send("bob", "two", thread=thread, key="k")
    bob.done(bob.receive(limit=2))
    later(3600)
    assert prune(desk, 0).messages == 2

    again = alice.send("bob", "two", thread=thread, key="k")

    assert (again.id, again.thread, again.duplicate) == (first.id, thread, True)
    with pytest.raises(agentpost.Refused):
        alice.send("bob", "other", thread=thread, key="k")
    with pytest.raises(agentpost.NotFound):
        alice.send("bob", "two", thread=thread, key="new")
