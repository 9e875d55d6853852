"""A real worker that shares the readers' mail and runs a real program, with its calls recorded."""

import psutil

from agentpost.office.mail import claims, keeping
from agentpost.office.turns import deferring, wake_policy
from agentpost.worker.command import Command
from agentpost.worker.worker import Worker
from tests.faults import history, workload

_PROGRAM = ["sh", "-c", f'sleep 0.3; echo "{workload.answer("$AGENTPOST_CLAIM")}"']


def worker(record, desk, url):
    desk = _Recorded(desk, record)
    return Worker(desk, Command(desk, url, _PROGRAM), slots=2, lease=workload.LEASE)


def running_a_program(pid):
    """The worker's process with all below it, if its program is among them."""
    try:
        family = [worker := psutil.Process(pid), *worker.children(recursive=True)]
        return family if any(each.name() == "sleep" for each in family) else []
    except psutil.NoSuchProcess:
        return []


class _Recorded:
    """A desk that writes down each call that takes, keeps or ends a claim."""

    def __init__(self, desk, record):
        self._desk, self._record = desk, record

    async def wait_async(self, operation, *arguments, **options):
        if operation is not wake_policy.receive_within_caps:
            return await self._desk.wait_async(operation, *arguments, **options)
        with self._record.calling("receive") as end:
            inbox = await self._desk.wait_async(operation, *arguments, **options)
            end["result"] = history.claims(inbox.mail)
        return inbox

    def call(self, operation, *arguments, **options):
        if operation is keeping.keep:
            name, details = "extend", {"keeper": arguments[-1]}
        elif operation is claims.fail:
            name, details = "fail", {"outage": arguments[2]}
        elif operation is deferring.conclude:
            name, details = "conclude", {}
        else:
            return self._desk.call(operation, *arguments, **options)
        with self._record.calling(name, claim=arguments[0], **details) as end:
            result = self._desk.call(operation, *arguments, **options)
            end["result"] = getattr(result, "outcome", None)
        return result
