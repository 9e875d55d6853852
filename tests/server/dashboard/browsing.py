"""Fixtures for the tests in Chromium, which visit a real `agentpost serve`."""

import contextlib
import json

import pytest
from playwright.sync_api import expect

from tests.server.dashboard import chromium

expect.set_options(timeout=30_000)
PHONE = {"width": 360, "height": 640}
TABLET = {"width": 768, "height": 1024}
DESK = {"width": 1280, "height": 720}


@pytest.fixture(scope="module")
def browser():
    with chromium.launched() as launched:
        yield launched


class Served:
    """`agentpost serve`, in a process of its own."""

    def __init__(self, cli, port=0):
        self.process = cli.start("serve", "--json", "--port", str(port))
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        printed = json.loads(line)
        self.url, self.link = printed["url"], printed["dashboard"]

    def at(self, path):
        return f"{self.url}/dashboard/{path}"

    def stop(self):
        """Gives all else that it has printed."""
        self.process.terminate()
        return "".join(self.process.communicate(timeout=60))


@pytest.fixture
def served(cli):
    return Served(cli)


@pytest.fixture
def open_page(browser, served):
    """Signs a new browser in by the link. A script error or a blocked resource fails the test."""
    faults = []
    with contextlib.ExitStack() as stack:

        def opened(**options):
            context = browser.new_context(**{"viewport": DESK, "locale": "en", **options})
            page = stack.enter_context(contextlib.closing(context)).new_page()
            page.on("pageerror", lambda error: faults.append(error))
            page.on("console", lambda m: "Content Security" in m.text and faults.append(m.text))
            page.goto(served.link)
            page.wait_for_selector("main[data-cursor]")
            return page

        yield opened
    assert faults == []


@pytest.fixture
def page(open_page):
    return open_page()
