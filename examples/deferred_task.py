"""A manager hands a task on, defers it, and reports once the parts are done and tested.

The manager keeps nothing in memory between two messages, so it could be restarted at any point.
"""

import tempfile

import agentpost


def manage(manager: agentpost.Agent, mail: agentpost.Claim) -> None:
    if mail.kind == "delegate":
        # What is sent while a task is in hand becomes its subtask.
        parts = [manager.send("@devs", p, kind="delegate", any=True) for p in ("lexer", "parser")]
        manager.send("qa", "Test both.", kind="delegate", after=[part.id for part in parts])
        mail.defer("Two parts are being written.")
    elif mail.serves and mail.sender == "qa":
        # `serves` is the claim on the deferred task, and is still good for a reply.
        manager.claim(mail.serves).reply(f"Shipped. {mail.body}")


def develop(dev: agentpost.Agent, mail: agentpost.Claim) -> None:
    mail.reply(f"the {mail.body} by {dev.name}")


def test(qa: agentpost.Agent, mail: agentpost.Claim) -> None:
    mail.reply(f"Tested {' and '.join(result.body for result in mail.results)}.")


def main(url: str) -> None:
    with agentpost.connect(url) as office:
        owner = office.join("owner")
        team = [
            (office.join("manager"), manage),
            (office.join("qa"), test),
            (office.join("dev1", groups="devs"), develop),
            (office.join("dev2", groups="devs"), develop),
        ]
        task = owner.send("manager", "Ship the compiler.", kind="delegate")

        # Each takes a turn here, where it would be a process of its own, or a woken model.
        while not (results := owner.receive()):
            for agent, handle in team:
                for mail in agent.receive():
                    with mail:
                        handle(agent, mail)
            (copy,) = office.status(task.id).deliveries
            if copy.deferred:
                print(f"Deferred. Subtasks that it waits for: {len(copy.waiting_for)}")
        with results[0] as result:
            print(f"{result.sender}: {result.body}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
