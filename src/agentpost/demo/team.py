"""What pm, dev and qa do with a task. `agentpost run` starts this once for each message."""

from __future__ import annotations

import os
import sys
import time
from typing import Any

import agentpost
from agentpost.office.values.model import File

_PAUSE = 0.5
"""A pause that stands for thinking, and lets a person follow."""

_CASES = {"Hello, World!": "hello-world", "  a  b  ": "a-b", "你好 世界": "你好-世界"}
_CODE = r"""import re

def slugify(title):
    return "-".join(re.findall(r"\w+", title.lower()))
"""

LAST_NOTE = "Halfway through slugify.py…"
"""The progress note after which dev's first worker is killed."""


def pm(me: agentpost.Agent, task: str) -> str:
    """Turn the wish into a task, and defer it. A later process, woken by the result, reports."""
    time.sleep(_PAUSE)
    if wish := os.environ["AGENTPOST_SERVES"]:
        me.claim(wish).reply(f"Ready to ship. {task}")
    else:
        spec = "Write slugify(title). Keep Chinese intact."
        me.send("dev", spec, kind="delegate", thread=os.environ["AGENTPOST_THREAD"])
        me.claim(os.environ["AGENTPOST_CLAIM"]).defer()
    return ""


def dev(me: agentpost.Agent, task: str) -> str:
    """Write the code, and have it tested. The first attempt never gets that far."""
    time.sleep(_PAUSE)
    if os.environ["AGENTPOST_ATTEMPT"] == "1":
        me.claim(os.environ["AGENTPOST_CLAIM"]).progress(LAST_NOTE)
        time.sleep(60)
    verdict = me.ask(
        "qa",
        "Please test this.",
        kind="delegate",
        attach=File(name="slugify.py", content=_CODE.encode()),
        thread=os.environ["AGENTPOST_THREAD"],
    )
    time.sleep(_PAUSE)
    return f"Written, and {verdict.body}"


def qa(me: agentpost.Agent, task: str) -> str:
    """Really run the attached code."""
    module: dict[str, Any] = {}
    with open(os.path.join(os.environ["AGENTPOST_ATTACHMENTS"], "slugify.py")) as file:
        exec(file.read(), module)
    time.sleep(_PAUSE)
    if wrong := [title for title, slug in _CASES.items() if module["slugify"](title) != slug]:
        sys.exit(f"slugify is wrong for {wrong}")
    return f"all {len(_CASES)} tests pass."


if __name__ == "__main__":
    with agentpost.connect() as office:
        agent = office.agent()
        answer = {"pm": pm, "dev": dev, "qa": qa}[agent.name](agent, sys.stdin.read())
    sys.stdout.buffer.write(answer.encode())
