"""Lists all that programs may rely on, a fact a line.

To pin an addition: python -m tests.released.surface > tests/released/surface.txt
"""

import argparse
import dataclasses
import importlib
import inspect

from agentpost.cli import main, options
from agentpost.cli.commands import COMMANDS
from agentpost.client.drafts import AskOptions, SendOptions
from agentpost.mcp import server as mcp
from agentpost.office.values.settings import MEANINGS
from agentpost.server.api import openapi

MODULES = ["agentpost", "agentpost.aio", "agentpost.compat.letters"]
MODULES += ["bridge_api", "bridge_core", "conversation_manager", "message_tracker"]
# What `Agent`, `Claim` and `PostOffice` are made from is private: they come from `connect`.
NOT_CONSTRUCTED = ("Agent", "Claim", "PostOffice")


def signature(name, function):
    yield name + " (async)" * inspect.iscoroutinefunction(function)
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, each in enumerate(parameters):
        if each.kind is not each.VAR_KEYWORD:
            at = f", at {place}" * (each.kind is not each.KEYWORD_ONLY)
            yield f"{name}({each.name}{at}{', required' * (each.default is each.empty)})"


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("agentpost")


def members(name, kind):
    yield name
    if dataclasses.is_dataclass(kind):
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(kind))
    elif is_ours(kind.__init__) and kind.__name__ not in NOT_CONSTRUCTED:
        yield from signature(name, kind.__init__)
    ours = filter(is_ours, kind.__mro__)
    for member in {each for base in ours for each in vars(base) if not each.startswith("_")}:
        value = inspect.getattr_static(kind, member)
        if inspect.isfunction(value):
            yield from signature(f"{name}.{member}", value)
        else:
            yield f"{name}.{member}"


def python():
    for module in map(importlib.import_module, MODULES):
        for short in module.__all__:
            name, value = f"{module.__name__}.{short}", getattr(module, short)
            if module.__name__ == "agentpost.aio" and short not in (*NOT_CONSTRUCTED, "connect"):
                yield name
            elif inspect.isclass(value):
                yield from members(name, value)
            else:
                yield from signature(name, value) if inspect.isfunction(value) else [name]
    yield from (f"agentpost.Agent.send({name})" for name in SendOptions.__optional_keys__)
    yield from (f"agentpost.Agent.ask({name})" for name in AskOptions.__optional_keys__)


def arguments(name, parser):
    yield name
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, inner in action.choices.items():
                yield from arguments(f"{name} {word}", inner)
        elif action.dest not in ("help", "url", "json") and "--as" not in action.option_strings:
            for flag in action.option_strings or [action.metavar or action.dest.upper()]:
                yield from (f"{name} {flag} {choice}".strip() for choice in action.choices or [""])


def commands():
    for name in COMMANDS:
        main.define(name, parser := options.Parser(prog=name))
        yield from arguments(f"agentpost {name}", parser)
    yield from (f"agentpost config {rule}" for rule in MEANINGS)


def routes():
    document = openapi.document()
    schemas = document["components"]["schemas"]
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            name = f"{method.upper()} {path}"
            yield name
            yield from (
                f"{name} {each['name']}" for each in route.get("parameters", ()) if "name" in each
            )
            for content in route.get("requestBody", {}).get("content", {}).values():
                body = schemas.get(
                    content["schema"].get("$ref", "").split("/")[-1], content["schema"]
                )
                yield from (f"{name} {field}" for field in body.get("properties", ()))
    for name, schema in schemas.items():
        yield from (f"{name}.{field}" for field in schema.get("properties", ()))


def tools():
    for name, tool in mcp.TOOLS.items():
        yield name
        yield from (
            f"{name} {field}" for field in mcp._describe(tool).input_schema.get("properties", ())
        )


def surface():
    doors = {"python": python, "command": commands, "http": routes, "mcp": tools}
    return sorted({f"{door}: {fact}" for door, facts in doors.items() for fact in facts()})


if __name__ == "__main__":
    print("\n".join(surface()))
