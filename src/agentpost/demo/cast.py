"""The made-up team of `demo --serve`, and what each member does with the mail that it expects."""

from __future__ import annotations

from typing import Literal, NamedTuple

from agentpost.office.agents.profiles import COMMAND, Role
from agentpost.office.values.model import File

OWNER = "you"


class Member(NamedTuple):
    """An agent. Its turns state a `price` in dollars for a million tokens, unless that is None."""

    about: str
    host: str = ""
    model: str = ""
    price: float | None = None
    role: Role | None = None


class Step(NamedTuple):
    """Something that a turn says or, with a `tool`, does."""

    text: str
    tool: str = ""


class Part(NamedTuple):
    """A subtask. If it `follows`, it is not due until the part before it has its result."""

    to: str
    subject: str
    body: str
    follows: bool = False


class Script(NamedTuple):
    """What an agent does with one request.

    It takes its `steps`, and ends with the `result`. Before that it may hand `parts` on, ask its
    sender a `question`, or ask for the `approval` of a command, and then it waits for that.
    """

    result: str
    steps: tuple[Step, ...] = ()
    parts: tuple[Part, ...] = ()
    question: str = ""
    approval: str = ""
    file: File | None = None
    ending: Literal["done", "failed"] = "done"
    trouble: Literal["", "crash", "limit"] = ""
    """What goes wrong until a person steps in, with the words in `error`."""
    error: str = ""


MEMBERS = {
    "manager": Member(
        "Splits what you ask for into tasks, and reports back",
        "claude",
        "opus",
        4.0,
        Role(agent="manager", instructions="Hand all code to dev.", may_edit=False, may_run=()),
    ),
    "dev": Member(
        "Writes the code",
        "claude",
        "sonnet",
        1.5,
        Role(
            agent="dev",
            instructions="Write the test first.\nKeep each commit small.",
            may_edit=True,
            may_run=("python3 -m pytest", "git add", "git commit"),
            approvals=True,
        ),
    ),
    "qa": Member(
        "Tests every change",
        "codex",
        role=Role(agent="qa", may_edit=False, may_run=("python3 -m pytest",)),
    ),
    "designer": Member("Draws pages and icons", "claude", "sonnet", 1.5, Role(agent="designer")),
    "researcher": Member("Reads up on other products", "gemini", role=Role(agent="researcher")),
    "翻译": Member("把界面和文档译成中文", "qwen", role=Role(agent="翻译", mail_tools_only=True)),
    "deployer": Member("Puts releases on the staging server", COMMAND),
    "analyst": Member("Reads its mail once a day"),
}

PINS = {"main is frozen until 1.5 is out.": (), "Never run tests against production.": ("qa",)}

SLUGS = "Our links need readable slugs."
TIMEOUT = "用户反映登录十分钟后就超时，请查明原因并修复。"
UPGRADE = "Move the service to the newest Python."
ICON = "Draw an icon for the export button."
SESSIONS = "Should sessions expire after a fixed time, or after a time without use?"
DEPLOY = "Deploy 1.4.2 to staging."
LAUNCH = "Get version 1.5 ready for Friday."
DARK_MODE = "The settings page needs a dark mode."
PUBLISH = "Publish the changelog."
SEARCH = "Search takes two seconds. Can we halve that?"
THANKS = "Thanks for yesterday!"
CHORE = "Look through the warnings of the last build."

_TEST = Part("qa", "Test the slugs", "Please test slugify.py.")
_SLUGIFY = Part("dev", "Write slugify", "Write slugify(title). Keep Chinese intact.")
_RENEW = Part("dev", "修复会话续期", "请检查会话为什么没有续期。")
_PROFILE = Part("dev", "Speed up search", "Profile the search, and fix what is slowest.")
_NOTES = Part("翻译", "翻译发布说明", "请把 1.5 的发布说明译成中文。")
_BANNER = Part("designer", "Draw the banner", "Draw a banner for the release.")
_RIVALS = Part("researcher", "Compare with others", "How do three rivals announce a release?")
_NUMBERS = Part("analyst", "Count the upgrades", "How many users are still on 1.3?")
_SHIP = Part("deployer", "Publish the notes", "Put the translated notes on staging.", follows=True)

_TESTING = (Step("python3 -m pytest -q", "Bash"), Step("All 41 tests pass."))
_REPORT = """Written, and qa has tested it. The change is attached.

| check | result |
| --- | --- |
| tests | 41 pass |
| old links | redirect |"""


def _profiling(*modules: str) -> tuple[Step, ...]:
    """Enough work to be watched for a few minutes."""
    return tuple(
        step
        for module in modules
        for step in (
            Step(f"search/{module}.py", "Read"),
            Step(f"In {module}.py one query runs for each hit. One for all of them will do."),
            Step(f"tests/test_{module}.py", "Edit"),
            Step(f"python3 -m pytest -q tests/test_{module}.py", "Bash"),
            Step("The new test fails, as it should. Now for the change itself."),
            Step(f"search/{module}.py", "Edit"),
            Step(f"python3 -m pytest -q tests/test_{module}.py", "Bash"),
            Step("It passes, and search is a little quicker. On to the next one."),
        )
    )


SCRIPTS = {
    SLUGS: Script(
        "Links now read like `/posts/hello-world`. Old ones redirect.",
        (Step("This is for dev."),),
        parts=(_SLUGIFY,),
    ),
    _SLUGIFY.body: Script(
        _REPORT,
        (Step("links/urls.py", "Read"), Step("links/slugify.py", "Write"), *_TESTING),
        parts=(_TEST,),
        file=File(name="slugs.diff", content=b"-/posts/4711\n+/posts/hello-world\n"),
    ),
    _TEST.body: Script("All 41 tests pass, also with Chinese titles.", _TESTING * 6),
    TIMEOUT: Script("已修复：每次请求都会为会话续期。", (Step("交给 dev。"),), parts=(_RENEW,)),
    _RENEW.body: Script(
        "原因是续期时写错了 Cookie 的路径。已修复，并补上了测试。",
        (Step("auth/session.py", "Read"), Step("auth/session.py", "Edit"), *_TESTING * 2),
    ),
    UPGRADE: Script(
        "I could not do it: the image library has no build for that Python yet.",
        (Step("pyproject.toml", "Edit"), Step("python3 -m pytest -q", "Bash")),
        ending="failed",
    ),
    ICON: Script("The icon is in `static/export.svg`.", (Step("static/export.svg", "Write"),) * 9),
    DEPLOY: Script(
        "1.4.2 is on staging.",
        (Step("Building the image…"), Step("Pushing it to staging…")),
        trouble="crash",
        error="error: no space left on the staging server",
    ),
    LAUNCH: Script(
        "Version 1.5 is ready for Friday.",
        (Step("That takes five parts."),),
        parts=(_NOTES, _SHIP, _BANNER, _RIVALS, _NUMBERS),
    ),
    _NOTES.body: Script("已译完，术语与上一版一致。", (Step("正在翻译……"),)),
    _SHIP.body: Script("The notes are on staging.", (Step("Copying the notes…"),)),
    _BANNER.body: Script("The banner is drawn.", (Step("static/banner.svg", "Write"),)),
    _RIVALS.body: Script(
        "All three lead with one picture and a short list.",
        (Step("release announcements", "WebSearch"),),
        trouble="limit",
        error="Usage limit reached",
    ),
    DARK_MODE: Script(
        "The settings page has a dark mode now.",
        (Step("settings/page.css", "Read"),),
        question="Should dark mode **follow the system**, or have a switch of its own?",
    ),
    PUBLISH: Script(
        "The changelog is published.",
        (Step("git commit -am 'Add the changelog'", "Bash"),),
        approval="git push origin docs",
    ),
    SEARCH: Script("Search now takes 0.7 s.", (Step("dev should profile it."),), parts=(_PROFILE,)),
    _PROFILE.body: Script(
        "Search ran a query for each hit. It now takes 0.7 s.",
        _profiling("query", "ranking", "filters", "snippets", "paging", "facets", "cache"),
    ),
    CHORE: Script("Nothing new in the warnings.", _profiling("index", "spelling")),
}
"""By the body of the request."""

VIEWS = {
    "manager": "Users complain when they are signed out in the middle of their work.",
    "dev": "Renewing on each request is easy. But a stolen session would then never end.",
    "qa": "Why not both? Thirty idle minutes, and never more than a day. I can test either.",
}
"""What each says in the discussion of `SESSIONS`, which ends in `AGREEMENT`."""
AGREEMENT = "We agree on both: a session ends after **30 idle minutes**, or after a day at most."
