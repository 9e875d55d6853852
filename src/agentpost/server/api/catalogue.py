"""The operations that can be called over HTTP, and those of them that are public under /v1."""

from __future__ import annotations

import functools
import pkgutil
from collections.abc import Callable
from importlib import import_module
from typing import Any

from agentpost import office
from agentpost.client.asking import DEFAULT_TIMEOUT
from agentpost.extensions import alerts, bridge, sessions, tails, terminals
from agentpost.extensions.folders import operations as folders
from agentpost.office.engine.operation import OPERATIONS
from agentpost.server.api.fields import RequestSchema

PROMISED = {
    "Write": ("send", "send_many", "ask", "reply", "progress"),
    "Read": ("receive", "peek", "done", "fail", "extend", "accept", "defer", "give_back"),
    "Look": (
        "whoami",
        "agents",
        "message",
        "status",
        "thread",
        "trace",
        "tasks",
        "results",
        "task_tree",
        "log",
        "search",
    ),
    "Watch and pause": ("watch", "tail", "pause", "resume"),
    "Standing rules": ("pin", "pins", "unpin"),
    "Linked folders": ("confirm",),
    "Cost": ("report_usage", "cost", "request_cost"),
    "Approve": ("approvals", "approval", "approve", "refuse"),
    "Step in": (
        "join",
        "stopped",
        "cancel",
        "cancel_chain",
        "retry",
        "release",
        "close_thread",
        "retire",
    ),
}
"""The routes under /v1, which must keep working for ever. Add to them with care."""

_ROUTED = (office, bridge, alerts, sessions, tails, terminals, folders)
"""The packages whose operations a remote client calls, and which have routes under /internal."""


@functools.cache
def reachable() -> dict[str, Callable[..., Any]]:
    """Return the operations by name, except those that need direct access to the store."""
    modules = {
        import_module(module.name).__name__
        for package in _ROUTED
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    }
    return {
        operation.name: function
        for function, operation in list(OPERATIONS.items())
        if operation.access != "local" and function.__module__ in modules
    }


@functools.cache
def schema(name: str) -> RequestSchema:
    """Return the request schema of an operation under /internal."""
    return RequestSchema(reachable()[name])


@functools.cache
def promised_schema(name: str) -> RequestSchema:
    """Return the request schema of an operation under /v1, where `ask` also waits for answers."""
    if name == "ask":
        return RequestSchema(reachable()[name], kind="query", wait=DEFAULT_TIMEOUT)
    return schema(name)
