"""The dashboard's main uses, in Firefox."""

import pytest

from tests.driving import eventually
from tests.server.dashboard import firefox

pytestmark = pytest.mark.browser


def test_a_person_signs_in_answers_steps_in_and_writes(tmp_path, server, office, day):
    with firefox.launched(tmp_path / "profile") as tab:
        tab.goto(server.dashboard)
        tab.type(".question textarea", "Ship")
        day.team["coder"].send("tester", "A live update", new_chain=True)
        tab.find("#latest", "A live update")
        tab.goto(f"{server.url}/dashboard/")
        tab.find(".question textarea", "Ship")
        tab.click(".question button")
        tab.find("#toast", "Sent")
        assert day.team["deployer"].peek()[-1].body == "Ship"

        tab.find("#attention li:first-child", "Deploy 2.4")
        tab.click("#attention button", "Retry")
        assert eventually(lambda: office.status(day.dead.id).status == "pending")

        tab.click("nav a", "Write")
        tab.type("#to", "analyst")
        tab.type("#draft", "Hello")
        tab.click("#letter button")
        tab.find(".message", "Hello")
        assert day.team["analyst"].peek()[-1].body == "Hello"
