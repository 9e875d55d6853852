"""Runs the checks that apply to a post office, in order."""

from __future__ import annotations

import contextlib

from agentpost.alerts import addresses
from agentpost.alerts import health as alert_health
from agentpost.client import formats
from agentpost.doctor import mail, storage
from agentpost.doctor.report import Check, Problems, Report, check, skipped
from agentpost.errors import Error, Refused
from agentpost.extensions.folders.courier import findings as link_findings
from agentpost.hosts import findings as host_findings
from agentpost.hosts.connection import connections
from agentpost.office.admin import configure, health
from agentpost.office.agents import directory, tokens
from agentpost.office.desk.local import LocalDesk
from agentpost.office.desk.protocol import Desk
from agentpost.store import sql
from agentpost.value import replace

_ON_THE_SERVER = "run doctor on the server"
_PENDING = "format {}; an upgrade to format {} is pending: agentpost migrate"
_NEED_STORE = ("doorbell", "links", "hosts", "listeners", "breakers", "dead mail", "held mail")
_NO_OPERATOR = "no person hears of stopped mail; to be told: agentpost config operator NAME"


def examine(desk: Desk, url: str) -> Report:
    """Check the post office at the resolved `url`. A missing one is reported, not created."""
    with contextlib.ExitStack() as cleanup:
        pending = ""

        def open_without_upgrade() -> Problems:
            nonlocal desk, pending
            if formats.is_older(url):
                pending = _PENDING.format(formats.format_of(url), sql.FORMAT)
                desk = cleanup.enter_context(formats.upgraded_copy(url, desk.location))
            return ()

        store = check("store", open_without_upgrade)
        store = _store(desk) if store.status == "ok" else store
        checks = [replace(store, note=pending or store.note), *_folder(desk, url)]
        if store.status == "wrong":
            checks += [skipped(name, "the store comes first") for name in _NEED_STORE]
        else:
            checks += [*_surroundings(desk, url, is_copy=bool(pending)), *_mail(desk, url)]
        if addresses.folders(url):
            checks.append(check("alerts", lambda: alert_health.findings(url)))
    ok = all(each.status != "wrong" for each in checks)
    return Report(location=desk.location, ok=ok, checks=tuple(checks))


def _store(desk: Desk) -> Check:
    # A desk without hooks does not sync linked folders into a store that may be damaged.
    bare = LocalDesk(desk.store) if isinstance(desk, LocalDesk) else desk
    forbidden = False

    def look() -> Problems:
        nonlocal forbidden
        bare.call(configure.rules)
        try:
            faults = bare.call(health.damage)
        except Refused:
            forbidden = True
            return
        if faults:
            yield (
                f"The store is damaged: {'; '.join(faults[:5])}.",
                "Stop its agents, and restore a backup; or save what can be read with "
                "`agentpost export`, and `agentpost import` it into a new post office.",
            )

    found = check("store", look)
    return skipped("store", "it answers; only an operator can check it") if forbidden else found


def _folder(desk: Desk, url: str) -> list[Check]:
    if storage.is_folder(url):
        kind = storage.kind_of_file_system(url)
        return [
            check("permissions", lambda: storage.permissions(url)),
            check("file system", lambda: storage.file_system(url), kind),
        ]
    why = "no folder holds the store" if isinstance(desk, LocalDesk) else _ON_THE_SERVER
    return [skipped("permissions", why), skipped("file system", why)]


def _surroundings(desk: Desk, url: str, *, is_copy: bool) -> list[Check]:
    if isinstance(desk, LocalDesk):
        here = [
            skipped("doorbell", "the upgrade comes first")
            if is_copy
            else check("doorbell", lambda: storage.doorbell(desk.store)),
            check("links", lambda: link_findings.findings(desk)),
        ]
    else:
        here = [skipped("doorbell", _ON_THE_SERVER), skipped("links", _ON_THE_SERVER)]
    return [*here, check("hosts", lambda: host_findings.findings(desk, url))]


def _mail(desk: Desk, url: str) -> list[Check]:
    stuck = desk.call(health.stuck)
    connected: list[str] = []  # A host or an alert address stands in for a listener.
    operator = desk.call(configure.rules).operator
    with contextlib.suppress(Error):  # The check of the hosts reports this error.
        connected = [each.agent for each in connections(url)]
    with contextlib.suppress(Error):  # The check of the alerts reports this one.
        connected += [each.agent for each in addresses.listed(url)]
    return [
        check("listeners", lambda: mail.listeners(stuck, connected)),
        check("breakers", lambda: mail.breakers(stuck)),
        check("dead mail", lambda: mail.stopped(stuck, "dead"), "" if operator else _NO_OPERATOR),
        check("held mail", lambda: mail.stopped(stuck, "held")),
        *_caps(desk),
        *_restored_tokens(desk),
    ]


def _caps(desk: Desk) -> list[Check]:
    """A check that shows only where a daily cap is set."""
    capped = [agent for agent in desk.call(directory.roster) if agent.caps]
    return [check("caps", lambda: mail.caps(capped))] if capped else []


def _restored_tokens(desk: Desk) -> list[Check]:
    """Report the tokens that a restore has turned off. With none, the check is not listed."""
    listed = desk.call(tokens.list_tokens) if isinstance(desk, LocalDesk) else ()
    if not (off := [each.id for each in listed if each.off]):
        return []
    problem = f"These tokens came back with a backup, and are off: {', '.join(off[:10])}."
    fix = "For each: agentpost token enable ID, or else agentpost token revoke ID"
    return [check("tokens", lambda: [(problem, fix)])]
