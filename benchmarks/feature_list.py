"""The features that `benchmarks.features` times, in the order in which it runs them.

Each is a function that sets up one use of the feature, which is not timed, and returns the calls.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import agentpost
from agentpost.office.approvals import approvals
from benchmarks.offices import ME, RARE_WORD, record_turn
from benchmarks.stage import BODY, Calls, Stage

Prepare = Callable[[Stage], Calls]


class Feature(NamedTuple):
    """A feature `grows` if its job does: it lists every agent, say, or reads the whole store.

    One that is timed only `once` takes seconds, or leaves nothing for a second time.
    """

    prepare: Prepare
    grows: bool
    once: bool
    only: str | None
    """The one interface that offers it, for a feature that is costly to set up."""


FEATURES: dict[str, Feature] = {}


def _feature(
    *, grows: bool = False, once: bool = False, only: str | None = None
) -> Callable[[Prepare], Prepare]:
    def register(prepare: Prepare) -> Prepare:
        name = prepare.__name__.strip("_").replace("_", "-")
        FEATURES[name] = Feature(prepare, grows, once, only)
        return prepare

    return register


def _a2a_task(stage: Stage) -> dict[str, object]:
    message = {"messageId": stage.unique("m"), "role": "ROLE_USER", "parts": [{"text": BODY}]}
    return {"message": message, "configuration": {"returnImmediately": True}}


def _on_a2a_task(stage: Stage, method: str) -> Callable[[Any], tuple[str, object]]:
    return lambda request: (method, {"id": request("SendMessage", _a2a_task(stage))["task"]["id"]})


# Looking. These come first, while the post office is as it was filled.


@_feature()
def peek(stage: Stage) -> Calls:
    return Calls(command=["inbox", "--peek"], python=lambda it: it.agent.peek())


@_feature()
def status(stage: Stage) -> Calls:
    id = stage.filled.long_thread
    return Calls(
        command=["status", id],
        python=lambda it: it.office.status(id),
        a2a=_on_a2a_task(stage, "GetTask"),
    )


@_feature(grows=True)
def status_of_task_to_all(stage: Stage) -> Calls:
    id = stage.filled.task_to_all
    return Calls(
        command=["status", id],
        python=lambda it: it.office.status(id),
        mcp=("thread", {"id": id}),
        dashboard=f"threads/{id}",
    )


@_feature()
def tasks(stage: Stage) -> Calls:
    return Calls(
        command=["tasks"],
        python=lambda it: it.agent.tasks(),
        mcp=("tasks", {}),
        a2a=lambda _: ("ListTasks", {}),
        dashboard="tasks?who=all",
    )


@_feature(grows=True)
def subtasks(stage: Stage) -> Calls:
    id = stage.filled.wide_request
    return Calls(
        command=["trace", id],
        python=lambda it: it.office.subtasks(id),
        mcp=("tasks", {"id": id}),
        dashboard=f"tasks/{id}",
    )


@_feature()
def thread(stage: Stage) -> Calls:
    id = stage.filled.long_thread
    return Calls(
        command=["thread", id, "--limit", 50],
        python=lambda it: it.office.thread(id, limit=50),
        mcp=("thread", {"id": id}),
        dashboard=f"threads/{id}",
    )


@_feature(grows=True)
def agents(stage: Stage) -> Calls:
    return Calls(
        command=["agents"],
        python=lambda it: it.office.agents(),
        mcp=("agents", {}),
        dashboard="agents",
    )


@_feature()
def log(stage: Stage) -> Calls:
    return Calls(command=["log"], dashboard="threads")


@_feature()
def log_of_one_agent(stage: Stage) -> Calls:
    return Calls(command=["log", "--agent", "agent-25"], dashboard="threads?agent=agent-25")


def _search(text: str) -> Calls:
    return Calls(
        command=["search", text],
        python=lambda it: it.office.search(text),
        mcp=("search", {"text": text}),
        dashboard=f"threads?q={text}",
    )


@_feature()
def search(stage: Stage) -> Calls:
    return _search("build")


@_feature()
def search_for_rare_word(stage: Stage) -> Calls:
    return _search(RARE_WORD)


@_feature()
def search_in_chinese(stage: Stage) -> Calls:
    return _search("评审部署")


@_feature()
def held(stage: Stage) -> Calls:
    return Calls(command=["held"], python=lambda it: it.office.held(), dashboard="mail/held")


@_feature()
def dead(stage: Stage) -> Calls:
    return Calls(command=["dead"], python=lambda it: it.office.dead(), dashboard="mail/dead")


@_feature(grows=True)
def cost(stage: Stage) -> Calls:
    return Calls(command=["cost"], python=lambda it: it.office.cost(), dashboard="cost")


@_feature(grows=True)
def cost_by_chain(stage: Stage) -> Calls:
    return Calls(command=["cost", "--by", "chain"], python=lambda it: it.office.cost(by="chain"))


@_feature(grows=True)
def cost_of_request(stage: Stage) -> Calls:
    return Calls(python=lambda it: it.office.request_cost(stage.filled.wide_request))


@_feature()
def pins(stage: Stage) -> Calls:
    return Calls(command=["pin"], python=lambda it: it.office.pins())


@_feature()
def watch(stage: Stage) -> Calls:
    return Calls(python=lambda it: it.office.watch())


@_feature()
def watch_one_agent(stage: Stage) -> Calls:
    return Calls(python=lambda it: it.office.watch("agent-1"))


@_feature()
def tail(stage: Stage) -> Calls:
    record_turn(mail := stage.task_in_hand(), [BODY] * 10)
    mail.done()
    return Calls(command=["tail", mail.id], python=lambda it: it.office.tail(mail.id))


@_feature(grows=True)
def traffic(stage: Stage) -> Calls:
    return Calls(dashboard="activity")


@_feature(grows=True)
def composer(stage: Stage) -> Calls:
    return Calls(dashboard="write")


@_feature(grows=True)
def first_page(stage: Stage) -> Calls:
    return Calls(dashboard="")


@_feature(grows=True)
def doctor(stage: Stage) -> Calls:
    return Calls(command=["doctor"], succeeds=False)  # It finds the dead letters.


# Writing.


@_feature()
def send(stage: Stage) -> Calls:
    body = stage.unique(BODY)
    return Calls(
        command=["send", "reader", body],
        python=lambda it: it.agent.send("reader", body),
        mcp=("send", {"to": "reader", "body": body}),
        a2a=lambda _: ("SendMessage", _a2a_task(stage)),
        dashboard="do/send",
        form={"to": "reader", "body": body},
    )


@_feature()
def send_from_pipe(stage: Stage) -> Calls:
    return Calls(command=["send", "reader", "-"], input=stage.unique(BODY))


@_feature()
def send_1_mb_file(stage: Stage) -> Calls:
    (file := stage.folder / "report.txt").write_text(BODY * 1000, "utf-8")
    return Calls(
        command=["send", "reader", "The report", "--attach", file, "--new-chain"],
        python=lambda it: it.agent.send("reader", "The report", attach=file, new_chain=True),
    )


@_feature()
def send_batch_of_100(stage: Stage) -> Calls:
    batch = [("reader", BODY)] * 100
    return Calls(python=lambda it: it.agent.send_many(batch, new_chain=True))


def _task(stage: Stage, to: str, words: list[str], tool: dict[str, Any], **options: Any) -> Calls:
    body = stage.unique(BODY)
    return Calls(
        command=["send", to, body, "--kind", "delegate", *words],
        python=lambda it: it.agent.send(to, body, kind="delegate", **options),
        mcp=("send", {"to": to, "body": body, "kind": "delegate", **tool}),
    )


@_feature(grows=True)
def send_to_all(stage: Stage) -> Calls:
    return _task(stage, "@all", [], {})


@_feature()
def send_to_any(stage: Stage) -> Calls:
    return _task(stage, "@team-1", ["--any"], {"any": True}, any=True)


@_feature()
def send_after(stage: Stage) -> Calls:
    first = stage.send()
    return _task(stage, "reader", ["--after", first], {"after": first}, after=first)


@_feature()
def discuss(stage: Stage) -> Calls:
    return _task(stage, "@team-2", ["--discuss"], {"discuss": 2}, discuss=True)


@_feature()
def ask(stage: Stage) -> Calls:
    to, body = stage.echo, stage.unique(BODY)
    return Calls(
        command=["ask", to, body],
        python=lambda it: it.agent.ask(to, body),
        mcp=("ask", {"to": to, "body": body}),
    )


# Reading, and working on a claim.


@_feature()
def inbox(stage: Stage) -> Calls:
    return Calls(command=["inbox"], python=lambda it: it.agent.receive(), mcp=("read", {}))


def _reply(mail: agentpost.Claim) -> Calls:
    return Calls(
        command=["reply", mail.claim, BODY],
        python=lambda it: it.claim.reply(BODY),
        claim=mail.claim,
        mcp=("reply", {"claim": mail.claim, "body": BODY}),
    )


@_feature()
def reply(stage: Stage) -> Calls:
    return _reply(stage.task_in_hand())


@_feature()
def reply_in_long_thread(stage: Stage) -> Calls:
    return _reply(stage.task_in_hand(thread=stage.filled.long_thread))


@_feature()
def reply_as_one_of_all(stage: Stage) -> Calls:
    return _reply(stage.take(stage.reader.send(["@all", ME], BODY, kind="delegate").id))


@_feature()
def done(stage: Stage) -> Calls:
    claim = stage.task_in_hand().claim
    return Calls(
        command=["done", claim],
        python=lambda it: it.claim.done(),
        claim=claim,
        mcp=("finish", {"claim": claim}),
    )


@_feature()
def fail(stage: Stage) -> Calls:
    claim = stage.task_in_hand(priority="low").claim
    return Calls(
        command=["fail", claim],
        python=lambda it: it.claim.fail(),
        claim=claim,
        mcp=("finish", {"claim": claim, "retry": "The disk is full."}),
    )


@_feature()
def extend(stage: Stage) -> Calls:
    claim = stage.task_in_hand().claim
    return Calls(command=["extend", claim], python=lambda it: it.claim.extend(), claim=claim)


@_feature()
def accept(stage: Stage) -> Calls:
    claim = stage.task_in_hand().claim
    return Calls(command=["accept", claim], python=lambda it: it.claim.accept(), claim=claim)


@_feature()
def progress(stage: Stage) -> Calls:
    claim = stage.task_in_hand().claim
    return Calls(
        command=["progress", claim, "Half done."],
        python=lambda it: it.claim.progress("Half done."),
        claim=claim,
        mcp=("reply", {"claim": claim, "body": "Half done.", "progress": True}),
    )


def _handed_on(stage: Stage, parts: int) -> agentpost.Claim:
    request = stage.task_in_hand()
    batch = [("reader", f"Part {number}") for number in range(parts)]
    stage.me.send_many(batch, kind="delegate", cause=request.claim)
    return request


@_feature()
def defer(stage: Stage) -> Calls:
    claim = _handed_on(stage, 20 * stage.filled.scale).claim
    return Calls(
        command=["defer", claim],
        python=lambda it: it.claim.defer(),
        claim=claim,
        mcp=("defer", {"claim": claim}),
    )


@_feature()
def usage(stage: Stage) -> Calls:
    claim = stage.task_in_hand().claim
    return Calls(
        command=["usage", claim, "--tokens", 900],
        python=lambda it: it.agent.report_usage(tokens=900, claim=claim),
    )


@_feature()
def save_1_mb_file(stage: Stage) -> Calls:
    file = agentpost.File(name="report.txt", content=BODY.encode() * 1000)
    id = stage.send(attach=file)
    return Calls(
        command=["attachment", id, "--to", "-"],
        python=lambda it: it.office.attachment(id, file.name),
        mcp=("read", {"id": id, "attachment": file.name}),
    )


@_feature()
def run_program_once(stage: Stage) -> Calls:
    worker = stage.office.join(stage.unique("worker")).name
    stage.send(worker)
    return Calls(command=["run", "--once", "--as", worker, "--", "cat"])


# Stepping in.


def _cancel(id: str) -> Calls:
    return Calls(
        command=["cancel", id],
        python=lambda it: it.office.cancel(id),
        mcp=("cancel", {"id": id}),
        dashboard="do/cancel",
        form={"id": id, "confirmed": "yes"},
    )


@_feature()
def cancel(stage: Stage) -> Calls:
    return _cancel(stage.send())._replace(a2a=_on_a2a_task(stage, "CancelTask"))


@_feature(grows=True)
def cancel_with_subtasks(stage: Stage) -> Calls:
    request = stage.take(stage.send(), "reader")
    batch = [("agent-3", f"Part {number}") for number in range(20 * stage.filled.scale)]
    stage.reader.send_many(batch, kind="delegate", cause=request.claim)
    return _cancel(request.id)


@_feature()
def retry(stage: Stage) -> Calls:
    id = stage.office.dead(limit=1)[0].message.id
    return Calls(
        command=["retry", id],
        python=lambda it: it.office.retry(id),
        dashboard="do/retry",
        form={"id": id},
    )


@_feature()
def release(stage: Stage) -> Calls:
    id = stage.office.held(limit=1)[0].message.id
    return Calls(
        command=["release", id],
        python=lambda it: it.office.release(id),
        dashboard="do/release",
        form={"id": id},
    )


@_feature()
def approve(stage: Stage) -> Calls:
    claim, turn = stage.task_in_hand().claim, stage.desk.speaking_as(ME)
    id = turn.call(approvals.request_approval, claim, "Bash", "make", 600).id
    return Calls(
        command=["approve", id, "--as", "owner"],
        python=lambda it: it.office.approve(id),
        dashboard="do/approve",
        form={"id": id},
    )


@_feature()
def close(stage: Stage) -> Calls:
    id = stage.send()
    return Calls(
        command=["close", id],
        python=lambda it: it.office.close_thread(id),
        dashboard="do/close",
        form={"id": id},
    )


@_feature()
def pause(stage: Stage) -> Calls:
    stage.office.resume("agent-7")
    return Calls(
        command=["pause", "agent-7"],
        python=lambda it: it.office.pause("agent-7"),
        dashboard="do/pause",
        form={"agent": "agent-7"},
    )


@_feature()
def resume(stage: Stage) -> Calls:
    stage.office.pause("agent-7")
    return Calls(
        command=["resume", "agent-7"],
        python=lambda it: it.office.resume("agent-7"),
        dashboard="do/resume",
        form={"agent": "agent-7"},
    )


@_feature(grows=True)
def pause_all(stage: Stage) -> Calls:
    stage.office.resume(all=True)
    return Calls(command=["pause", "--all"], python=lambda it: it.office.pause(all=True))


@_feature(grows=True)
def resume_all(stage: Stage) -> Calls:
    stage.office.pause(all=True)
    return Calls(command=["resume", "--all"], python=lambda it: it.office.resume(all=True))


@_feature()
def pin(stage: Stage) -> Calls:
    text = stage.unique("Write the test first.")
    return Calls(
        command=["pin", text, "--as", "owner"],
        python=lambda it: it.office.pin(text),
        dashboard="do/pin",
        form={"body": text},
    )


@_feature()
def config(stage: Stage) -> Calls:
    return Calls(
        command=["config", "lease", "20m"], python=lambda it: it.office.configure("lease", "20m")
    )


@_feature()
def join(stage: Stage) -> Calls:
    name = stage.unique("newcomer")
    return Calls(command=["join", name], python=lambda it: it.office.join(name))


@_feature()
def leave(stage: Stage) -> Calls:
    name = stage.office.join(stage.unique("leaver")).name
    return Calls(command=["leave", name], python=lambda it: it.office.leave(name))


# Letters and role files. Their folders grow with the scale too.


@_feature(grows=True, only="folders")
def letters_send(stage: Stage) -> Calls:
    words = ["letters", "send", ME, BODY, "--as", "hermes", "--mailbox", stage.mailbox]
    return Calls(folders=["agentpost", *words])


@_feature(grows=True, only="folders")
def letters_read(stage: Stage) -> Calls:
    stage.write_letter(stage.mailbox / f"hermes-to-{ME}")
    return Calls(folders=["agentpost", "letters", "read", "--mailbox", stage.mailbox])


@_feature(grows=True, only="folders")
def mailbox_ops_send(stage: Stage) -> Calls:
    words = ["send_mail", "--from", "dev", "--to", "pm", "--type", "task_assign"]
    words += ["--subject", "产品文档", "--content", BODY]
    return Calls(folders=["mailbox-ops", *words, "--mailbox-dir", stage.role_files])


@_feature(grows=True, only="folders")
def mailbox_ops_read(stage: Stage) -> Calls:
    words = ["read_inbox", "--role", "pm", "--mailbox-dir", stage.role_files]
    return Calls(folders=["mailbox-ops", *words])


@_feature(grows=True, only="folders")
def send_as_letter(stage: Stage) -> Calls:
    assert stage.linked_mailbox.exists()
    return Calls(folders=["agentpost", "send", "hermes", stage.unique(BODY)])


@_feature(grows=True, only="folders")
def inbox_from_letter(stage: Stage) -> Calls:
    stage.write_letter(stage.linked_mailbox / "hermes-to-owner")
    return Calls(folders=["agentpost", "inbox", "--as", "owner", "--wait", "10s"])


@_feature(grows=True, only="folders")
def send_as_record(stage: Stage) -> Calls:
    assert stage.linked_role_files.exists()
    return Calls(folders=["agentpost", "send", "pm", stage.unique(BODY)])


@_feature(grows=True, once=True, only="folders")
def link(stage: Stage) -> Calls:
    return Calls(folders=["agentpost", "link", stage.new_mailbox("scribe"), "--reads-here=scribe"])


# The whole store.


@_feature(grows=True, once=True)
def export(stage: Stage) -> Calls:
    return Calls(command=["export", stage.folder / stage.unique("export")])


@_feature(grows=True, once=True, only="command")
def import_(stage: Stage) -> Calls:
    return Calls(command=["import", stage.export, "--url", stage.empty_store()])


@_feature(grows=True, once=True)
def backup(stage: Stage) -> Calls:
    if "://" in stage.filled.url:  # PostgreSQL has its own tools for this.
        return Calls()
    return Calls(command=["backup", stage.folder / stage.unique("backup")])


@_feature(grows=True, once=True)
def prune(stage: Stage) -> Calls:
    return Calls(command=["prune", "--older-than", "0s"])
