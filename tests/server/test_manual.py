"""The commands in docs/http.md work as they are written."""

import json
import os
import pathlib
import re
import subprocess
import sys

import pytest

from agentpost.cli.serve import PORT
from agentpost.server.api import catalogue
from tests.backends.http import served

MANUAL = (pathlib.Path(__file__).parents[2] / "docs" / "http.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_curl_alone_sends_receives_and_replies(url, office):
    start, *blocks = re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL)
    assert start.startswith("agentpost serve ")
    with served(url) as (address, _):
        script = "".join(blocks).replace(f"http://127.0.0.1:{PORT}", address)
        path = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
        env = os.environ | {"PATH": path, "AGENTPOST_URL": url, "no_proxy": "*"}
        printed = subprocess.check_output(["sh", "-e", "-c", script], env=env, text=True)
    responses = [json.loads(line) for line in printed.split("\n") if line[:1] == "{"]
    sent, inbox, reply, answer, *_, asked = responses
    assert inbox["mail"][0]["id"] == reply["reply_to"] == sent["id"]
    assert (answer["mail"][0]["sender"], answer["mail"][0]["body"]) == ("bob", "Yes.")
    assert office.status(reply["id"]).status == "done"
    assert (asked["complete"], asked["answers"][0]["status"]) == (False, "pending")


def test_every_promised_route_is_listed():
    for names in catalogue.PROMISED.values():
        assert "`POST /v1/` " + ", ".join(f"`{name}`" for name in names) in MANUAL
