"""An owner's jobs on the team's page and the page of costs, in Chromium and in Firefox."""

import contextlib

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from agentpost.office.agents import profiles
from agentpost.office.limits import pausing
from tests.server.dashboard import chromium, firefox

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)
LONG_NAME = "release-engineer-for-the-payments-service"
WIDEST = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
NARROWEST_NAME = """Math.min(...[...document.querySelectorAll("main .title")]
    .filter(it => it.textContent.length > 30).map(it => it.getBoundingClientRect().width))"""


@pytest.fixture
def turn(office, desk):
    """A team in which dev is at work, under a cap that cannot stop it. Gives that turn's mail."""
    me = office.join("me")
    for name in ("dev", "翻译", LONG_NAME):
        office.join(name, about="Builds <b>it</b>. " * 8, groups="team")
        role = profiles.Role(agent=name, instructions="Test first.\n" * 20, may_run=("git add",))
        desk.speaking_as(name).call(profiles.set_profile, "codex", "gpt", "/srv/" + "x" * 60, role)
    office.configure("daily_usd", 8)
    me.send("dev", "Make the uploads resumable, and keep the old API as it is", kind="delegate")
    (mail,) = office.agent("dev").receive()
    office.agent("dev").report_usage(tokens=90_000_000)
    office.agent(LONG_NAME).report_usage(tokens=1000, usd=1.5)
    return mail


@pytest.fixture
def page(server, turn):
    with chromium.launched() as browser, contextlib.closing(browser.new_page(locale="en")) as page:
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line))
        page.goto(server.dashboard)
        page.wait_for_selector("main[data-cursor]")
        yield page
        assert faults == []


def tab_to(page, target):
    """Press Tab until the focus is there."""
    target.wait_for()
    for _ in range(80):
        if target.evaluate("it => it === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"The keyboard does not reach {target}.")


def press(page, name, within="main"):
    tab_to(page, page.locator(within).get_by_role("button", name=name, exact=True))
    page.keyboard.press("Enter")


def test_the_team_is_stopped_given_a_rule_and_resumed_by_keyboard_alone(page, server, office, turn):
    toast = page.locator("#toast")
    page.goto(f"{server.url}/dashboard/agents")

    press(page, "Stop all now")
    expect(page.get_by_role("dialog")).to_contain_text("pauses 3 agents")
    expect(page.get_by_role("dialog")).to_contain_text("stops 1 turn")
    page.keyboard.press("Escape")
    assert not any(agent.paused_since for agent in office.agents())
    press(page, "Stop all now")
    press(page, "Stop now", within="dialog")
    expect(toast).to_contain_text("1 turn is being stopped")
    assert office.agent("dev")._desk.call(pausing.must_stop, turn.claim).reason == "paused"

    tab_to(page, page.get_by_label("New rule"))
    page.keyboard.type("main is frozen")
    page.keyboard.press("Tab")
    page.keyboard.type("deb")
    office.join("newcomer")
    expect(page.locator("#a-newcomer")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator("#new-pin")).to_contain_text("deb")
    expect(page.get_by_label("New rule")).to_have_value("main is frozen")
    expect(page.locator("#pin-to")).to_be_focused()
    page.keyboard.press("Control+a")
    page.keyboard.type("dev")
    page.keyboard.press("Enter")
    expect(page.locator(".pin")).to_contain_text("For dev")
    assert [(pin.text, pin.to) for pin in office.pins()] == [("main is frozen", ("dev",))]

    press(page, "Unpin")
    expect(page.locator(".pin")).to_have_count(0)
    press(page, "Resume all")
    expect(toast).to_contain_text("Resumed dev")
    assert not any(agent.paused_since for agent in office.agents())


def test_a_cap_that_cannot_stop_its_agent_is_replaced_by_keyboard_alone(page, server, office):
    page.goto(f"{server.url}/dashboard/cost")
    tab_to(page, page.get_by_label("Another span"))
    page.keyboard.type("2")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("#over-time")).to_contain_text("2 h ago")
    expect(page.locator("#by-request tbody tr")).to_contain_text(["90,000,000"])

    tab_to(page, page.get_by_role("link", name="Set one that can"))
    page.keyboard.press("Enter")
    tab_to(page, page.get_by_label("New daily cap for dev"))
    page.keyboard.type("1.5")
    page.keyboard.press("Enter")
    expect(page.locator("#cap-dev")).to_contain_text("Only dollars can have a fraction")
    page.keyboard.press("Control+a")
    page.keyboard.type("100000000")
    page.keyboard.press("Enter")

    expect(page.locator("#c-dev")).to_contain_text("90,000,000 of 100,000,000 tokens")
    expect(page.locator("#uncapped")).to_have_count(0)


def test_the_pages_fit_every_width_in_both_languages(page, server, office):
    office.pin("Never touch " + "production " * 30)
    office.pause("翻译")
    for language, width in [("en", 360), ("zh", 360), ("en", 768), ("zh", 768), ("zh", 1280)]:
        cookie = {"name": "agentpost_language", "value": language, "url": server.url}
        page.context.add_cookies([cookie])
        page.set_viewport_size({"width": width, "height": 800})
        for path in ("agents", "cost?edit=dev", "activity"):
            page.goto(f"{server.url}/dashboard/{path}")
            assert page.evaluate(WIDEST) == 0, (path, language, width)
            assert page.evaluate(NARROWEST_NAME) > 180, (path, language, width)
            if (language, width) in [("en", 360), ("zh", 1280)]:
                found = Axe().run(page)
                assert found.violations_count == 0, found.generate_report()


def test_in_firefox_an_agent_is_paused_a_rule_pinned_and_a_cap_set(server, office, turn, tmp_path):
    with firefox.launched(tmp_path / "profile") as tab:
        tab.resize(768, 800)
        tab.goto(server.dashboard)
        tab.find("main[data-cursor]")
        tab.goto(f"{server.url}/dashboard/agents")
        tab.click("#a-dev button", "Pause")
        tab.find("#toast", "1 turn under way goes on")
        tab.click("#a-dev button", "Stop now")
        tab.click("dialog button", "Stop now")
        tab.find("#toast", "1 turn is being stopped")
        tab.type("#pin-text", "冻结 main")
        tab.click("#new-pin button")
        tab.find(".pin", "冻结 main")
        assert tab.evaluate(WIDEST) == 0

        tab.goto(f"{server.url}/dashboard/cost")
        tab.type("#cap-dev input[name=limit]", "5")
        tab.click("#cap-dev button")
        tab.find("#c-dev", "At its cap")
        assert tab.evaluate(WIDEST) == 0
