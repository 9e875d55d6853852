"""Text, files and data pass between A2A and mail unchanged."""

import base64
import json
import socket

import pytest

import agentpost
from tests.server.a2a.client import nested, summary, taken

pytestmark = pytest.mark.stores("sqlite", "postgres")


def test_files_and_data_pass_both_ways_and_no_url_is_fetched(peer, agent):
    with socket.create_server(("127.0.0.1", 0)) as watched:
        link = {"url": f"http://127.0.0.1:{watched.getsockname()[1]}/a.txt"}
        file = {"raw": base64.b64encode(b"\0\1").decode(), "filename": "../../a.bin"}
        id = peer.submit("A", "B", file, file, link, {"data": {"n": 1}}, {"data": [2]})["id"]
        mail = taken(agent)
        assert (mail.body, repr(mail.data["n"])) == ("A\n\nB", "1")
        assert mail.data["a2a"]["parts"] == [link, {"data": [2]}]
        assert [mail.attachment(name) for name in ("a.bin", "2-a.bin")] == [b"\0\1"] * 2
        result = agentpost.File(name="out.csv", content=b"a,b")
        mail.reply("", attach=result, data={"rows": 1, "a2a": {"parts": [link]}})
        assert peer.get(id)["artifacts"][0]["parts"] == [
            {"raw": "YSxi", "filename": "out.csv", "mediaType": "text/csv"},
            {"data": {"rows": 1}},
            link,
        ]
        watched.setblocking(False)
        with pytest.raises(BlockingIOError):
            watched.accept()


@pytest.mark.parametrize("data", [nested(26), nested(32), {"n": 10**400}, {"n": 2**60 + 1}])
def test_any_data_that_mail_can_hold_reaches_the_client_unchanged(peer, agent, data):
    sending = peer.send("Work.", stream=True)
    id = next(sending)["task"]["id"]
    taken(agent).reply("", data=data)
    assert summary(list(sending)[-1])[0] == "completed"
    (part,) = peer.get(id)["artifacts"][0]["parts"]
    assert (part.get("data") or json.loads(part["text"])) == data
