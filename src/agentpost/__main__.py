"""Starts and ends the process of the `agentpost` command, which is also `python -m agentpost`.

Agents run the command for each message. Most of its time goes into loading modules, and those are
needed until the process ends, so it neither searches them for garbage nor takes them apart.
"""

import atexit
import gc
import os
import sys


def run() -> int:
    """Run the command, and return its exit status."""
    status: int | None = None

    # Python waits for all threads, and then calls such functions in reverse order. So this is last.
    @atexit.register
    def exit_at_once() -> None:
        if status is not None:
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(status)

    gc.disable()  # `main` turns it on again, once the command's modules are loaded.
    from agentpost.cli.main import main

    status = main()
    return status


if __name__ == "__main__":
    sys.exit(run())
