"""The command `doctor`."""

from __future__ import annotations

from agentpost.cli import options, output
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.client import address
from agentpost.doctor.report import Report

_SHOWN = 10


def doctor(parser: Parser) -> Run:
    """Look for problems, and say how to fix each. It repairs nothing, and exits 1 if it finds one.

    It checks the store with its permissions and file system, that waiting processes can be woken,
    the linked folders, the connected hosts, and the alerts. It also reports agents that have mail
    and no listener, open circuit breakers, and dead and held mail.

    With --json it prints `location`, `ok` and `checks`. Each check has a `name`, a `status` (`ok`,
    `wrong` or `skipped`), a `note` and `findings`, each with a `problem` and a `cure`.
    """

    def run(arguments: Arguments) -> int:
        from agentpost.doctor.examination import examine

        # The post office is examined, whichever agent the shell speaks as.
        desk = options.desk(arguments).speaking_as(None)
        options.stop_on_sigterm()
        report = examine(desk, address.resolve(arguments.url))
        output.show(arguments.json, report, _text(report))
        return int(not report.ok)

    return run


def _text(report: Report) -> str:
    lines = [f"The post office at {report.location}"]
    for check in report.checks:
        status = "WRONG" if check.status == "wrong" else check.status
        note = f" ({check.note})" if check.note else ""
        lines.append(f"  {status:<8} {check.name}{note}")
        for finding in check.findings[:_SHOWN]:
            lines.append(f"{'':13}{output.line(finding.problem)}")
            lines.append(f"{'':13}Fix: {output.safe(finding.cure)}")
        if len(check.findings) > _SHOWN:
            lines.append(f"{'':13}And {len(check.findings) - _SHOWN:,} more: --json lists them.")
    problems = sum(len(check.findings) for check in report.checks)
    lines.append(f"{output.count(problems, 'problem')}." if problems else "Nothing is wrong.")
    return "\n".join(lines)
