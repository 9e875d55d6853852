"""The commands that now show more still work with the first release's server."""

import json

import pytest

from tests.released.conftest import release, written  # noqa: F401


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_status_tasks_and_trace_show_what_it_knows(cli, url, release, written):  # noqa: F811
    token = release.json(url, "token", "create", "alice")["secret"]
    task = written["claim"].partition(".")[0]
    with release.start(url, *release.command, "serve", "--port", "0", "--json") as server:
        try:
            address = json.loads(server.stdout.readline())["url"]
            cli.env = {"AGENTPOST_URL": address, "AGENTPOST_TOKEN": token}

            for words in (["status", task], ["tasks"], ["trace", task]):
                assert task in cli(*words).stdout
            assert cli.json("status", task)["cost"] is None
            assert "older" in cli("defer", task, status=1).stderr
        finally:
            server.terminate()
