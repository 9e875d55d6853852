"""The owner answers, follows up and corrects, by every way there is, and hears back each time."""

import json
import re
import threading

import pytest
from playwright.sync_api import expect

from tests.driving import eventually
from tests.hosts.model import Call, Say, steps

pytestmark = [pytest.mark.journey, pytest.mark.timeout(600)]

PORT = 8471  # The sandbox has a network of its own.


def manager(request):
    """It asks before it orders anything, and hands every change to dev."""
    mail = request.mail
    if mail["from"] == "dev":
        return f"dev says: {mail['body']}"
    if not mail.get("person"):
        return Say("I took that for an agent's words.", "FAILED")
    verb, thing = mail["body"].split(maxsplit=1)
    if verb == "Order":
        return Say(f"Which {thing}", "QUESTION")
    if verb == "Take":
        return f"Ordered {thing}"
    hand_on = Call("send", {"to": "dev", "kind": "delegate", "body": thing})
    return steps(hand_on, "dev is at it.")(request)


class Painter:
    """It is at work on its first step until it is let go."""

    def __init__(self):
        self.has_begun, self.may_go_on = threading.Event(), threading.Event()

    def __call__(self, request):
        if "No, blue." in request.text:
            return "It is blue."
        if request.results:
            return "It is red."
        self.has_begun.set()
        self.may_go_on.wait(60)
        return Call("agents")


def hears(owner, words):
    """Waits until the owner's inbox holds one message, which must say this."""
    (mail,) = json.loads(owner.types("agentpost inbox --as me --peek --wait 2m --json"))
    assert mail["body"] == words
    return mail


def test_the_owner_is_heard_and_answered_at_a_terminal_a_dashboard_and_an_alerts_link(owner, page):
    owner.model.scripts["claude"] = lambda request: (
        manager(request) if 'You are "manager"' in request.text else "Doubled."
    )
    owner.types("git init --quiet && agentpost init")
    owner.leaves_running(f"agentpost up --port {PORT} --public-url http://127.0.0.1:{PORT}")
    alerts = owner.home / "alerts"
    owner.types(f"touch {alerts} && agentpost alerts add --as me -- tee -a {alerts}")
    owner.signs_in(page)
    dashboard = page.url

    def at_a_terminal(mail, words):
        owner.types_at_a_terminal(f"agentpost reply {mail['id']} '{words}' --as me")

    def in_the_dashboard(mail, words):
        page.goto(f"{dashboard}threads/{mail['thread']}")
        if mail["expects_reply"]:
            page.get_by_label("Answer manager").fill(words)
            page.get_by_role("button", name="Reply").click()
        else:
            expect(page.locator("#unseen")).to_have_count(0)  # Opening it has marked it as read.
            page.get_by_label("Follow up with manager").fill(words)
            page.get_by_role("button", name="Send").click()
        expect(page.locator(".message", has_text=words)).to_be_visible()

    def at_an_alerts_link(mail, words):
        alert = rf"{re.escape(mail['body'])}”\n\w+: (http\S+)"
        page.goto(eventually(lambda: re.search(alert, alerts.read_text()))[1])
        page.get_by_role("textbox").fill(words)
        page.get_by_role("button", name="Send").click()
        expect(page.get_by_role("textbox")).to_have_count(0)

    for thing, says in (
        ("tea", at_a_terminal),
        ("ink", in_the_dashboard),
        ("oil", at_an_alerts_link),
    ):
        owner.types_at_a_terminal(f"agentpost send manager 'Order {thing}' --as me")
        question = hears(owner, f"Which {thing}")
        eventually(lambda id=question["id"]: f"agentpost reply {id}" in owner.printed())
        says(question, f"Take green {thing}")
        says(hears(owner, f"Ordered green {thing}"), f"Double the {thing}")
        owner.types(f"agentpost done {hears(owner, 'dev says: Doubled.')['id']} --as me")

    painter = owner.model.scripts["claude"] = Painter()
    line = "agentpost send manager 'Paint it red.' --kind delegate --as me --json"
    task = json.loads(owner.types(line))["id"]
    assert painter.has_begun.wait(60)
    owner.types_at_a_terminal(f"agentpost send manager 'No, blue.' --thread {task} --as me")
    painter.may_go_on.set()
    assert hears(owner, "It is blue.")["reply_to"] == task
    assert "No open tasks" in owner.types("agentpost tasks")
    assert "Traceback" not in owner.printed()
