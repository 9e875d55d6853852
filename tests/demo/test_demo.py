import json
import os
import signal

import httpx
import pytest

import agentpost
from agentpost.office.mail import status
from tests.driving import eventually
from tests.worker.processes import is_alive


@pytest.fixture
def temporary(tmp_path):
    (folder := tmp_path / "tmp").mkdir()
    return folder


def open_task(office, subject):
    tasks = office._desk.call(status.tasks)
    return next((task.message for task in tasks if task.message.subject == subject), None)


def pids(text):
    words = text.replace(")", " ").split()
    return [int(words[at + 1]) for at, word in enumerate(words) if word in ("pid", "(pid")]


@pytest.mark.slow
def test_the_result_comes_back_and_nothing_is_left(cli, url, temporary):
    shown = cli("demo", env={"TMPDIR": str(temporary), "AGENTPOST_AGENT": "someone"}).stdout
    beats = ["manager → pm", "pm → dev", "pm defers", "kill -9", "lease has run out", "attempt 2"]
    beats += ["dev → qa", "3 tests pass", "pm → manager", "The result came back"]
    places = [shown.index(beat) for beat in beats]
    assert places == sorted(places)
    assert len(set(pids(shown))) == 5
    assert not any(map(is_alive, pids(shown)))
    assert "\x1b" not in shown
    assert not os.path.exists(url)
    eventually(lambda: not list(temporary.iterdir()))


@pytest.mark.slow
def test_with_json_it_prints_the_thread(cli):
    thread = cli.json("demo")
    assert [mail["sender"] for mail in thread] == ["manager", "pm", "dev", "dev", "qa", "dev", "pm"]
    assert thread[-1]["reply_to"] == thread[0]["id"] and "3 tests pass" in thread[-1]["body"]


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_stopping_it_midway_leaves_nothing(cli, temporary, number):
    demo, shown = cli.start("demo", env={"TMPDIR": str(temporary)}), ""
    while "pm → dev" not in shown:
        shown += demo.stdout.readline() or pytest.fail(shown)
    demo.send_signal(number)
    assert demo.wait(60) != 0
    eventually(lambda: not any(map(is_alive, pids(shown))) and not list(temporary.iterdir()))


@pytest.mark.slow
def test_it_fails_if_the_result_does_not_come_back(cli):
    demo, shown = cli.start("demo"), ""
    while "manager → pm" not in shown:
        shown += demo.stdout.readline() or pytest.fail(shown)
    os.kill(pids(shown)[0], signal.SIGKILL)
    assert demo.wait(60) == 1
    assert "did not come back" in demo.stderr.read()


@pytest.mark.slow
def test_serve_shows_a_teams_day_and_answers_a_visitor_until_it_is_stopped(cli, temporary):
    demo = cli.start("demo", "--serve", "--json", env={"TMPDIR": str(temporary)})
    printed = json.loads(demo.stdout.readline())
    assert printed["dashboard"].startswith(printed["url"])
    assert httpx.get(f"{printed['url']}/health", trust_env=False, timeout=60).is_success
    (folder,) = temporary.glob("*/post")
    with agentpost.connect(folder) as office:
        you = office.agent("you")
        tasks = office._desk.call(status.tasks)
        waits = {task.wait.code for task in tasks if task.wait}
        assert waits >= {"agent_paused", "agent_capped", "agent_at_limit", "no_reader", "follows"}
        assert office.pins() and office.held() and office.cost(by="request")[0].usd
        assert any("We agree" in mail.body for mail in you.peek(limit=100))

        dead = office.dead()[0].message.id
        assert "no space left" in "".join(event.text for event in office.tail(dead))
        office.retry(dead)
        (asked,) = eventually(office.approvals)
        office.approve(asked.id)
        office.configure("daily_usd", 5, agent="designer")
        office.resume(all=True)
        task = you.send("manager", "你好", kind="delegate")
        note = you.send("qa", "Only a note.")
        talk = you.send("qa,deployer", "Well?", discuss=True, rounds=1)
        search = eventually(lambda: open_task(office, "Speed up search"))
        eventually(lambda: "Read" in {event.label for event in office.tail(search.id)})
        correction = you.send("dev", "Keep the old API.", thread=search.thread)

        for id in (dead, asked.request, task.id, note.id, talk.id, correction.id):
            eventually(lambda id=id: office.status(id).status == "replied")
        eventually(lambda: open_task(office, "Draw the banner") is None)
        eventually(lambda: open_task(office, "Publish the notes") is None)
        eventually(lambda: open_task(office, "Compare with others") is None)
    demo.send_signal(signal.SIGINT)
    assert demo.wait(60) == 130
    assert "Traceback" not in demo.stderr.read()
    assert not list(temporary.iterdir())
