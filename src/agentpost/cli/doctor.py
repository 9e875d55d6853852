"""The command `doctor`."""

from __future__ import annotations

from agentpost.cli import options, output
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.client import address
from agentpost.doctor.report import Report

_SHOWN = 10


def doctor(parser: Parser) -> Run:
    """Look for trouble, and name its fix. It exits 1 if something is wrong, and fixes nothing.

    It checks the store, its permissions, file system and doorbell, linked folders, connected
    hosts, agents that have mail and no listener, circuit breakers, dead and held mail, and alerts.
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
