"""The reference of the Python API, from its signatures and docstrings."""

import ast
import inspect
import re
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

import agentpost
import agentpost.aio
from agentpost.client import drafts
from agentpost.compat import letters
from agentpost.office.usage import cost
from agentpost.office.values import model, units
from tools.reference.markdown import code, prose

_TYPES = {
    units: ("Duration",),
    model: ("Kind", "Priority"),
    cost: ("Grouping",),
    drafts: ("Recipients", "Attachable", "AskOptions", "SendOptions"),
}
"""The names that signatures use and that `agentpost` does not export, by their module."""


def page() -> Iterator[str]:
    """Yield the blocks of the page."""
    yield "# Python API"
    yield prose(agentpost.__doc__)
    yield "Other pages list the [fields of results](fields.md) and the [errors](errors.md)."
    yield from _function("## connect", agentpost.connect)
    for kind in (agentpost.PostOffice, agentpost.Agent, agentpost.Claim):
        yield f"## {kind.__name__}"
        yield prose(kind.__doc__)
        for name, member in vars(kind).items():
            if inspect.isfunction(member) and not name.startswith("_"):
                yield from _function(f"### {kind.__name__}.{name}", member)
    yield "## Types and options"
    yield from _types()
    yield "## agentpost.aio"
    yield prose(agentpost.aio.__doc__)
    yield "## agentpost.compat.letters"
    yield prose(letters.__doc__)
    for name in letters.__all__:
        yield from _function(f"### {name}", getattr(letters, name))


def _function(heading: str, function: Callable[..., Any]) -> Iterator[str]:
    """Show a signature with its types as they are written, and its defaults as they are."""
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    assert isinstance(definition, ast.FunctionDef) and definition.returns
    types = {
        node.arg: _source(node.annotation)
        for node in ast.walk(definition.args)
        if isinstance(node, ast.arg) and node.annotation
    }
    words: list[str] = []
    for name, parameter in inspect.signature(function).parameters.items():
        if name == "self":
            continue
        if parameter.kind == parameter.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        stars = "**" if parameter.kind == parameter.VAR_KEYWORD else ""
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        words.append(f"{stars}{name}: {types[name]}{default}")
    result = _source(definition.returns)
    signature = f"{definition.name}({', '.join(words)}) -> {result}"
    if len(signature) > 88:
        each_on_a_line = "".join(f"    {word},\n" for word in words)
        signature = f"{definition.name}(\n{each_on_a_line}) -> {result}"
    yield heading
    yield code("py", signature)
    yield prose(function.__doc__)


def _types() -> Iterator[str]:
    aliases, classes = [], []
    for module, names in _TYPES.items():
        for node in ast.parse(inspect.getsource(module)).body:
            if isinstance(node, ast.Assign) and _source(node.targets[0]) in names:
                aliases.append(_source(node))
            elif isinstance(node, ast.ClassDef) and node.name in names:
                classes.append(node)
    yield code("py", "\n".join(aliases))
    for node in classes:
        yield f"### {node.name}"
        yield prose(ast.get_docstring(node))
        yield code("py", "\n".join(_source(n) for n in node.body if isinstance(n, ast.AnnAssign)))


def _source(node: ast.AST) -> str:
    """Spell a type without the private modules in which its parts are defined."""
    return re.sub(r"\bdrafts\.", "", ast.unparse(node)).replace("_Path", "str | os.PathLike[str]")
