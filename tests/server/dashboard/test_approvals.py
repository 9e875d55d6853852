"""Tool calls that wait for a yes, among what needs attention."""

import httpx
import pytest

from agentpost.office.agents import tokens
from agentpost.office.approvals import approvals
from agentpost.office.turns import deferring
from tests.server.dashboard.reading import do, text_of

APPROVE = "/do/approve"


@pytest.fixture
def task(office, alice, bob):
    office.configure("operator", "alice")
    alice.send("bob", "Tidy up.", kind="delegate")
    return bob.receive()[0]


@pytest.fixture
def ask(desk, task):
    turn = desk.speaking_as("bob")
    return lambda action: turn.call(approvals.request_approval, task.claim, "Bash", action, 600)


def test_an_approval_is_counted_once_shown_as_text_and_given(person, desk, ask):
    asked = ask("rm __a__ <b>*</b>\u202e")

    page = person.get("")
    assert "<title>(1) " in page.text and "/do/reply" not in page.text
    for words in ("bob asks to use Bash", "rm __a__ <b>*</b>⟨U+202E⟩", "Needs approval"):
        assert words in text_of(page)
    assert do(person, "approve", id=asked.id)["say"] == "Approved. bob may do it, once."
    assert desk.call(approvals.approval, asked.id).state == "approved"
    assert "Approved alice approved it" in text_of(person.get(f"threads/{asked.id}"))
    assert "Nothing needs you" in text_of(person.get(""))


@pytest.mark.parametrize("action", ["x" * 5000 + "; reboot", "ls" + "\n" * 30 + "; reboot"])
def test_a_view_that_is_cut_cannot_approve(person, ask, action):
    asked = ask(action)

    for path in ("", "approvals", "threads", "tasks?kind=query", "mail/unread?agent=alice"):
        assert APPROVE not in person.get(path).text, path
    assert "Read all of it" in person.get("").text
    before, button, _ = person.get(f"threads/{asked.id}").text.partition(APPROVE)
    assert button and action in before


def test_many_approvals_open_their_own_list(person, ask):
    for number in range(5):
        ask(f"make {number}")

    assert person.get("").text.count(APPROVE) == 3
    assert "Waiting for approval 5" in text_of(person.get(""))
    assert person.get("approvals").text.count(APPROVE) == 5


def test_a_refusal_is_marked_on_the_result(person, desk, task, ask):
    do(person, "refuse", id=ask("git push").id, body="Not yet.")
    desk.speaking_as("bob").call(deferring.conclude, task.claim, "Done.", by_model=True)

    said = text_of(person.get(f"threads/{task.id}"))
    assert "Tool calls were denied" in said and "git push (alice refused it: Not yet.)" in said
    person.headers["Accept-Language"] = "zh-CN"
    said = text_of(person.get(f"threads/{task.id}"))
    assert "有 1 次工具调用被拒绝" in said and "git push (由 alice 拒绝：Not yet.)" in said


def test_one_that_has_lapsed_says_so_in_chinese(person, later, ask):
    asked = ask("make")
    later(31)
    person.headers["Accept-Language"] = "zh-CN"

    error = person.post("do/approve", data={"id": asked.id}).json()["error"]
    assert error["message"] == f"审批 {asked.id} 已失效。"
    page = person.get(f"threads/{asked.id}")
    assert "已失效 该回合已结束" in text_of(page) and APPROVE not in page.text
    assert "bob 请求使用 Bash" in text_of(person.get("threads"))


def test_only_the_token_of_the_person_asked_decides(visitor, desk, ask, carol):
    asked = ask("make")

    for name, sees, status in (("bob", True, 403), ("carol", False, 404), ("alice", True, 200)):
        client = visitor(desk.call(tokens.create_token, name).secret)
        page = client.get("approvals").text
        assert (asked.id in page, APPROVE in page) == (sees, status == 200)
        assert client.post("do/approve", data={"id": asked.id}).status_code == status


def test_the_promised_routes_list_and_decide(server, desk, ask):
    first, second = ask("make"), ask("reboot")
    bearer = {"Authorization": f"Bearer {desk.call(tokens.create_token, 'alice').secret}"}

    def post(route, **fields):
        url = f"{server.url}/v1/{route}"
        return httpx.post(url, json=fields, headers=bearer, trust_env=False, verify=False).json()

    assert [each["action"] for each in post("approvals")] == ["make", "reboot"]
    assert post("approve", id=first.id)["state"] == "approved"
    post("refuse", id=second.id, reason="No need.")
    assert post("approval", id=second.id)["reason"] == "alice refused it: No need."
