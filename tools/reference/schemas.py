"""Describes the JSON Schemas of the HTTP API and of the MCP tools."""

import inspect
import json
import re
from typing import Any

from tools.reference.markdown import line, table

Schema = dict[str, Any]


def name_of(schema: Schema) -> str:
    """Return the name of the component that a `$ref` points to."""
    return str(schema["$ref"]).rpartition("/")[2]


def type_of(schema: Schema) -> str:
    """Say in words what a schema allows. An object links to its fields."""
    if "$ref" in schema:
        name = name_of(schema)
        return f"[{name}](fields.md#{name.lower()})"
    if "anyOf" in schema:
        return " or ".join(sorted(map(type_of, schema["anyOf"]), key=lambda t: (t == "null", t)))
    if "enum" in schema:
        return " or ".join(f"`{value}`" for value in sorted(schema["enum"]))
    if schema.get("type") == "array":
        return f"list of {type_of(schema.get('items', {}))}"
    return str(schema.get("contentEncoding") or schema.get("type", "any"))


def split(docstring: str) -> tuple[str, dict[str, str]]:
    """Part a docstring into its prose, and what its list says of each field.

    An item of that list reads "- `field`: Its meaning.", and may name several fields.
    """
    text, *items = re.split(r"\n- (?=`)", inspect.cleandoc(docstring))
    meanings = {}
    for item in items:
        names, _, meaning = item.partition(": ")
        meanings |= dict.fromkeys(re.findall("`(.*?)`", names), meaning)
    return text, meanings


def fields(schema: Schema, meanings: dict[str, str], *, defaults: bool) -> str:
    """Make a table of an object's fields. A column with nothing in it is left out."""
    heading = ["field", "type", "default", "meaning"]
    rows = [
        [
            f"`{name}`",
            type_of(field),
            _default(field, name in schema.get("required", ())) if defaults else "",
            line(f"{meanings.get(name, '')} {field.get('description', '')}"),
        ]
        for name, field in schema.get("properties", {}).items()
    ]
    used = [n for n in range(len(heading)) if any(row[n] for row in rows)]
    return table([heading[n] for n in used], ([row[n] for n in used] for row in rows))


def _default(field: Schema, required: bool) -> str:
    if required:
        return "required"
    return f"`{json.dumps(field['default'])}`" if field.get("default") else ""
