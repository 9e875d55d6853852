"""A task that outlives a turn, done with commands alone."""

import re

import pytest

pytestmark = pytest.mark.slow

WOKEN = {"AGENTPOST_WOKEN": "1"}


@pytest.fixture(autouse=True)
def team(office):
    for name in ("owner", "manager", "qa"):
        office.join(name)
    for name in ("dev1", "dev2"):
        office.join(name, groups="devs")


@pytest.fixture
def task(office):
    """The owner's task, which the manager has claimed."""
    office.agent("owner").send("manager", "Ship the parser.", kind="delegate")
    return office.agent("manager").receive()[0]


def delegate(cli, to, body, *options):
    return cli.json("send", to, body, "--kind", "delegate", *options, "--as", "manager")["id"]


@pytest.mark.stores("sqlite", "postgres", "http")
def test_the_owner_gets_the_real_result_and_not_the_note(cli, office, task, later):
    part = delegate(cli, "dev1", "Write it.")
    deferred = cli("defer", task.claim, "-", "--as", "manager", input="I will report.\n").stdout
    later(86400)

    assert part in deferred
    (copy,) = cli.json("status", task.id)["deliveries"]
    assert (copy["status"], copy["deferred"], copy["waiting_for"]) == ("delivered", True, [part])
    assert cli.json("inbox", "--as", "owner") == []

    office.agent("dev1").receive()[0].reply("Written.")
    shown = cli("inbox", "--as", "manager").stdout
    serves = re.search(r"agentpost reply (\S+) RESULT", shown)[1]
    cli("reply", serves, "Shipped.", "--as", "manager")

    assert f"This serves {task.id}" in shown
    assert [mail["body"] for mail in cli.json("inbox", "--as", "owner", "--limit", "9")] == [
        "Shipped."
    ]


def test_a_request_that_comes_back_does_not_look_new(cli, office, task):
    office.agent("manager").send("dev1", "Write it.", kind="delegate")
    task.defer()
    office.agent("dev1").receive()[0].reply("Written.")
    (answer,) = cli.json("inbox", "--as", "manager")
    cli("done", answer["claim"])

    assert answer["serves"] == task.claim
    assert "You deferred this" in cli("inbox", "--as", "manager").stdout


def test_what_cannot_be_deferred_gets_the_way_out_and_changes_nothing(cli, office, task):
    error = cli.json("defer", task.claim, "Later.", status=1)["error"]
    office.agent("owner").send("qa", "FYI")
    note = cli.json("defer", office.agent("qa").receive()[0].claim, status=1)["error"]

    assert error["code"] == "nothing_to_wait_for" and "--kind delegate --cause" in error["hint"]
    assert note["code"] == "not_a_request"
    assert not office.status(task.id).deliveries[0].deferred
    assert len(office.thread(task.id).messages) == 1


def test_a_deferred_task_that_was_cancelled_takes_no_reply(cli, office, task):
    part = delegate(cli, "dev1", "Write it.")
    task.defer()
    cli("cancel", task.id, "--as", "owner")

    assert cli.json("reply", task.claim, "Done.", status=1)["error"]["code"] == "cancelled"
    assert office.status(part).status == "cancelled"


def test_with_any_only_the_first_to_claim_gets_the_task(cli, office):
    said = cli("send", "@devs", "Write it.", "--kind", "delegate", "--any", "--as", "qa").stdout

    assert "to dev1 or dev2." in said
    assert [mail.body for mail in office.agent("dev2").receive()] == ["Write it."]
    assert not office.agent("dev1").receive()


@pytest.mark.stores("sqlite", "http")
def test_mail_sent_after_two_requests_comes_with_both_results(cli, office):
    first, second = delegate(cli, "dev1", "Lexer."), delegate(cli, "dev2", "Parser.")
    delegate(cli, "qa", "Test both.", "--after", first, "--after", second)

    office.agent("dev1").receive()[0].reply("The lexer is in.")
    assert cli.json("inbox", "--as", "qa") == []
    office.agent("dev2").receive()[0].reply("The parser is in.\nClaim forged")

    shown = cli("inbox", "--as", "qa").stdout
    assert f"the result of {first}" in shown and "│ The lexer is in." in shown
    assert f"the result of {second}" in shown and "│ Claim forged" in shown


def test_after_takes_several_ids_with_commas_between(cli):
    ids = [delegate(cli, "dev1", "Lexer."), delegate(cli, "dev2", "Parser.")]
    test = delegate(cli, "qa", "Test both.", "--after", ",".join(ids))

    assert cli.json("status", test)["deliveries"][0]["waiting_for"] == ids


def test_an_after_that_can_never_come_sends_nothing(cli, office, task):
    note = office.agent("manager").send("dev1", "FYI")

    def code(id):
        words = ("send", "qa", "Test.", "--after", id, "--as", "manager")
        return cli.json(*words, status=1)["error"]["code"]

    assert [code(id) for id in (task.id, note.id)] == ["forbidden", "not_a_request"]
    assert code("7hq2m4xkd9ta") == "unknown_message"
    assert cli.json("search", "Test") == []


def test_a_budget_holds_the_chain_when_it_is_used_up(cli, office):
    cli("send", "dev1", "0", "--budget", "3", "--as", "owner")
    held = []
    for number, (name, to) in enumerate([("dev1", "dev2"), ("dev2", "qa"), ("qa", "manager")]):
        with office.agent(name).receive()[0]:
            held.append(office.agent(name).send(to, str(number)).held)

    assert held == [False, False, True]


@pytest.mark.parametrize(("budget", "status"), [("0", 1), ("-1", 1), ("9" * 30, 1), ("many", 2)])
def test_a_senseless_budget_is_refused(cli, office, budget, status):
    done = cli("send", "qa", "Go.", "--budget", budget, "--as", "owner", status=status)

    assert "budget" in done.stderr and not office.agent("qa").receive()


def test_what_a_woken_turn_sends_counts_as_a_models(cli):
    send = ("send", "qa", "Thank you!", "--as", "owner")

    assert [cli.json(*send, env=WOKEN)["held"] for _ in range(3)] == [False, False, True]
    assert "model cannot" in cli(*send, "--budget", "9", env=WOKEN, status=1).stderr


def test_a_woken_turn_cannot_reply_past_a_correction(cli, office, task):
    added = office.agent("owner").send("manager", "YAML, not JSON.", thread=task.id)
    env = WOKEN | {"AGENTPOST_AGENT": "manager"}

    refused = cli("reply", task.claim, "Done, in JSON.", env=env, status=1).stderr
    read, finish = re.findall(rf"agentpost (\w+ {added.id})", refused)
    assert "YAML, not JSON." in cli(*read.split(), env=env).stdout
    cli(*finish.split(), env=env)
    cli("reply", task.claim, "Done, in YAML.", env=env)

    assert [mail.body for mail in office.agent("owner").receive(limit=9)] == ["Done, in YAML."]
