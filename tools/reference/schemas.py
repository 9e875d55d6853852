"""Describes the JSON Schemas of the HTTP API and of the MCP tools."""

import json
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
    if schema.get("format") == "date-time":
        return "time"
    return str(schema.get("contentEncoding") or schema.get("type", "any"))


def arguments(schema: Schema) -> str:
    """Make a table of the fields that a request or a tool takes."""
    fields, required = schema.get("properties", {}), schema.get("required", ())
    rows = []
    for name, field in fields.items():
        default = f"`{json.dumps(field['default'])}`" if field.get("default") else ""
        about = line(field.get("description", ""))
        rows.append(
            [f"`{name}`", type_of(field), "required" if name in required else default, about]
        )
    columns = 4 if any(row[3] for row in rows) else 3
    return table(("field", "type", "default", "meaning")[:columns], (r[:columns] for r in rows))
