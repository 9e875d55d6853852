"""The commands `init` and `up`."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from agentpost.cli import dashboard, options, output
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.client import address, project
from agentpost.errors import NotFound

if TYPE_CHECKING:
    from agentpost.team.file import Agent, Team
    from agentpost.team.starter import Written
    from agentpost.team.step import Step


def init(parser: Parser) -> Run:
    """Write agentpost.toml here: a manager, a developer and a reviewer, in the installed hosts.

    It changes nothing else. `agentpost up` then sets the team up.
    """

    def run(arguments: Arguments) -> None:
        from agentpost.team import starter

        _refuse_url(arguments)
        written = starter.write(_here())
        value = {
            "file": os.path.abspath(project.FILE),
            "agents": ["me", *(each.name for each in written.members)],
            "left_out": written.left_out,
            "test_commands": written.tests,
        }
        output.show(arguments.json, value, "\n".join(_about_first_team(written)))

    return run


def _about_first_team(written: Written) -> Iterator[str]:
    from agentpost.team import starter

    yield f"Wrote {project.FILE}. You are the agent me."
    yield from (f"  {each.in_words()}" for each in written.members)
    yield from (f"{host} is left out. {why}" for host, why in written.left_out.items())
    if not written.members:
        found = "can be used" if written.left_out else "was found on PATH"
        yield f"No host {found}. The file shows how to add agents."
    else:
        if not written.tests and any(each.role.may_run for each in written.members):
            yield "No test command was found, so Python's are allowed. Put yours in may_run."
        if written.lacks_git_identity:
            yield "Git has no user.name or user.email here, so dev cannot commit. Set them first."
        yield starter.RISK
        yield f"Each agent stops at {starter.DAILY_TURNS} turns or ${starter.DAILY_USD} a day."
    yield "Read it, then: agentpost up"
    if written.members:
        first = written.members[0].name
        yield f'To give it work: agentpost send {first} "…" --kind delegate --as me'


def up(parser: Parser) -> Run:
    """Set up the team in agentpost.toml, and serve it: hosts, commands, alerts and the dashboard.

    It runs the file's commands as you, so read a file from someone else first. From then on,
    commands in this folder use the team's post office. Run it again after the file has changed.

    agentpost up --dry-run
    agentpost up
    agentpost up --unit
    """
    add = parser.add_argument
    add("--dry-run", action="store_true", help="say what would change and run, and do nothing")
    add(
        "--unit",
        nargs="?",
        choices=("systemd", "launchd"),
        const="launchd" if sys.platform == "darwin" else "systemd",
        help="set up, then print a service unit that serves the team",
    )
    add("--last", action="store_true", help="serve the team as last set up, not as the file says")
    add("--port", type=int, metavar="P", help="the dashboard's (default: one of the project's own)")
    add("--public-url", metavar="URL", help="how others reach the dashboard; alerts link to it")

    def run(arguments: Arguments) -> None:
        from agentpost.server import public_url
        from agentpost.team import file, summary

        _refuse_url(arguments)
        if arguments.public_url is not None:
            public_url.checked(arguments.public_url)
        if arguments.port is not None and not 0 <= arguments.port < 2**16:
            parser.error("--port takes 0 to 65535")
        if arguments.last and (arguments.dry_run or arguments.unit):
            parser.error("--last only serves, and takes no --dry-run or --unit")
        team = _last() if arguments.last else file.read(project.to_set_up())
        if os.path.lexists(project.FILE) and team.folder != os.getcwd():
            output.warn(
                f"This work tree shares the team of {team.folder}, and uses the file there."
            )
        _withhold_foreign_token(team)
        options.refuse_in_turn(team.url, "up")
        if _server_words(arguments) and address.is_remote(team.url):
            parser.error("this team's dashboard is at its url: leave out --port and --public-url")
        with contextlib.closing(address.open_desk(team.url)) as desk:
            location = desk.location
        steps = [] if arguments.last else _set_up(team, location, arguments)
        changes = [{"what": step.what, "files": step.files} for step in steps]
        value = {"post_office": location, "changes": changes, "dry_run": arguments.dry_run}
        value |= {"agents": [_agent_value(agent) for agent in team.agents]}
        if (other := os.environ.get("AGENTPOST_URL")) and address.resolve(other) != team.url:
            output.warn(
                "warning: AGENTPOST_URL is set, so your other commands will not use the team's "
                "post office. Unset it."
            )
        if arguments.unit:
            unit = _unit(team, arguments)
            output.show(arguments.json, value | {"unit": unit}, unit.rstrip("\n"))
        elif arguments.dry_run:
            text = f"It would then serve:\n{summary.of_agents(team)}"
            output.show(arguments.json, value, text)
        else:
            _serve(team, arguments, value)

    return run


def _refuse_url(arguments: Arguments) -> None:
    if arguments.url:
        hint = f'Put it at the top of {project.FILE}: url = "…"'
        raise options.Usage("A team's post office is named in its file, not by --url.", hint)


def _withhold_foreign_token(team: Team) -> None:
    """A token that belongs to another server reaches neither the file's url nor its commands."""
    own = os.environ.get("AGENTPOST_URL", "").rstrip("/")
    is_foreign = address.is_remote(own) and own != team.url.rstrip("/")
    if is_foreign and os.environ.get("AGENTPOST_TOKEN"):
        del os.environ["AGENTPOST_TOKEN"]
        output.warn(
            "AGENTPOST_TOKEN is not used, since AGENTPOST_URL names another server than "
            f"{project.FILE} does."
        )


def _here() -> str:
    try:
        return os.getcwd()
    except OSError as error:
        raise NotFound(f"Cannot find the working folder: {error.strerror}.") from None


def _last() -> Team:
    from agentpost.team.plan import last_team

    last = project.nearest()
    if last is None or (team := last_team(last)) is None:
        raise NotFound("No team has been set up here.", "Run: agentpost up", code="no_team")
    if not last.is_current():
        output.warn(f"{project.FILE} has changed. To take that up, read it and run: agentpost up")
    return team


def _set_up(team: Team, location: str, arguments: Arguments) -> list[Step]:
    """Takes the steps, or in a dry run lists them. With --unit, standard output is the unit's."""
    from agentpost.team import plan, serving, table

    def say(text: str) -> None:
        if not arguments.json:
            (output.warn if arguments.unit else output.say)(text)

    with contextlib.ExitStack() as stack:
        desk = stack.enter_context(contextlib.closing(address.open_desk(team.url)))
        stack.enter_context(table.with_line_numbers(team.content))
        if not arguments.dry_run:
            stack.enter_context(serving.setting_up(team))
        planned = plan.plan(team, desk, dry_run=arguments.dry_run)
        last = project.accepted(team.folder)
        say(f"Post office: {location}")
        if last and last.url != team.url:
            say("That is another than before. The mail so far stays where it is.")
        if planned.blind:
            say("A dry run does not contact a new url, so some of this may be so already.")
        verb = "It would:" if arguments.dry_run else "Setting up:"
        say(verb if planned.steps else "All is set up already.")
        for step in planned.steps:
            say("\n".join([f"  {step.what}", *(f"    in {file}" for file in step.files)]))
            if not arguments.dry_run:
                step.take()
    return list(planned.steps)


def _unit(team: Team, arguments: Arguments) -> str:
    from agentpost.hosts import service

    # With --last, a restart never accepts a file that has changed in the meantime.
    words = ["up", "--last", *_server_words(arguments)]
    name = service.name_of(os.path.basename(team.folder), "up", team.folder)
    return service.unit(arguments.unit, words, {}, name, team.folder)


def _server_words(arguments: Arguments) -> list[str]:
    given = {"--port": arguments.port, "--public-url": arguments.public_url}
    return [str(word) for option in given.items() if option[1] is not None for word in option]


def _serve(team: Team, arguments: Arguments, value: dict[str, object]) -> None:
    from agentpost.team import serving, summary

    def show(addresses: serving.Addresses, *, is_ours: bool = True) -> None:
        if is_ours:
            lines = ["Serving, until Ctrl-C:", summary.of_agents(team)]
        else:
            lines = ["Another `agentpost up` serves this team already, and takes up any change."]
            if _server_words(arguments):
                lines.append("It keeps its own --port and --public-url.")
        if link := addresses.get("dashboard"):
            lines.append(f"Dashboard: {_link_to_print(link, arguments)}")
        shown = value | addresses | {"already_served": not is_ours}
        output.show(arguments.json, shown, "\n".join(lines))

    with serving.alone(team) as is_free:
        if not is_free:
            return show(serving.addresses(team), is_ours=False)
        options.stop_on_sigterm()
        _show_woken_turns()
        return serving.serve(
            team,
            port=arguments.port,
            public_url=arguments.public_url,
            as_json=arguments.json,
            on_ready=show,
            on_trouble=lambda text: output.warn(f"{datetime.now():%H:%M:%S}  {text}"),
        )


def _link_to_print(link: str, arguments: Arguments) -> str:
    """What is not a terminal may be a log, and with --last it is a service unit's."""
    from agentpost.client import sign_in_links

    if dashboard.is_watched():
        return link
    return dashboard.without_secret(link) if arguments.last else sign_in_links.short_lived(link)


def _show_woken_turns() -> None:
    import logging

    class Terminal(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            output.warn(f"{datetime.now():%H:%M:%S}  {record.getMessage()}")

    log = logging.getLogger("agentpost.hosts")
    log.setLevel(logging.INFO)
    log.addHandler(Terminal())


def _agent_value(agent: Agent) -> dict[str, object]:
    folder = agent.folder if agent.host or agent.command else None
    return {
        "name": agent.name,
        "host": agent.host or None,
        "command": agent.command or agent.host_command,
        "folder": folder,
    }
