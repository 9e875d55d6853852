"""The command `demo`."""

from __future__ import annotations

import json
import subprocess
import sys
import time

from agentpost.cli import options, output
from agentpost.cli.options import Arguments, Parser, Run


def demo(parser: Parser) -> Run:
    """Watch four agents finish a task, though one is killed. It needs no key, model or set-up.

    It runs in a temporary post office, and leaves yours alone.
    """
    add = parser.add_argument
    add("--serve", action="store_true", help="instead, keep a busy post office open in the browser")
    add("--port", type=int, default=0, metavar="P", help="for --serve (default: any free one)")

    def run(arguments: Arguments) -> int:
        from agentpost.demo import office, sample_day, scenario, screen

        options.stop_on_sigterm()
        with office.temporary() as demo:
            if not arguments.serve:
                write = (lambda _: None) if arguments.json else _write
                thread = scenario.run(demo, screen.Screen(write))
                if arguments.json:
                    output.say_json(thread.messages)
                return 0
            output.warn("A temporary post office, with made-up work and costs. Ctrl-C deletes it.")
            with sample_day.played(demo.url) as day:
                words = ("serve", "--port", str(arguments.port), "--json")
                server = demo.start(*words, stderr=None, stdout=subprocess.PIPE)
                if server.stdout and (line := server.stdout.readline()):
                    # Unlike that of a real post office, this link is shown also in a log.
                    served = json.loads(line)
                    output.show(arguments.json, served, f"Dashboard: {served['dashboard']}")
                # Short sleeps, since a signal that another thread has caught ends no long wait.
                while server.poll() is None:
                    day.keep_busy()
                    time.sleep(1)
                return server.returncode

    return run


def _write(line: str) -> None:
    """Colours are escapes, which `output.say` would spell out."""
    output.write_bytes(f"{line}\n".encode(getattr(sys.stdout, "encoding", "utf-8"), "replace"))
