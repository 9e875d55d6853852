"""Looks into a store from outside, without agentpost, and restores those in format-N/."""

import contextlib
import gzip
import hashlib
import json
import re
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import apsw
import pytest

from agentpost.client.address import open_store
from agentpost.value import plain
from tests.backends import postgres
from tests.driving import Command, advance

EACH_SOURCE = pytest.mark.parametrize(
    ("store_kind", "source"),
    [
        ("sqlite", "folder"),
        pytest.param("sqlite", "export", marks=pytest.mark.slow),
        pytest.param("postgres", "export", marks=pytest.mark.postgres),
        pytest.param("postgres", "dump", marks=pytest.mark.postgres),
    ],
)

_POSTGRES_SCHEMA = """
    SELECT format('%s %s %s %s %s %s %s', table_name, ordinal_position, column_name, udt_name,
                  is_nullable, column_default, collation_name)
    FROM information_schema.columns WHERE table_schema = 'agentpost'
    UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = 'agentpost'
    UNION ALL SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint
    WHERE connamespace = 'agentpost'::regnamespace
    UNION ALL SELECT pg_get_functiondef(oid) FROM pg_proc
    WHERE pronamespace = 'agentpost'::regnamespace
    UNION ALL SELECT format('%s %s', relname, reloptions) FROM pg_class
    WHERE relnamespace = 'agentpost'::regnamespace
"""


def execute(url, statement):
    """Run SQL in a SQLite or PostgreSQL store, and return its rows."""
    if "://" in str(url):
        return postgres.execute(f"{url}?options=-csearch_path%3Dagentpost", statement)
    file = str(Path(url, "mail.db"))
    with contextlib.closing(apsw.Connection(file, flags=apsw.SQLITE_OPEN_READWRITE)) as connection:
        connection.set_busy_timeout(60_000)
        return connection.execute(statement).fetchall()


def format_of(url):
    return execute(url, "SELECT format FROM office")[0][0]


def schema(url):
    """Every table, column, index and constraint. SQLite keeps comments and layout, which go."""
    if "://" in str(url):
        return sorted(execute(url, _POSTGRES_SCHEMA))
    texts = execute(url, "SELECT name || ' ' || coalesce(sql, '') FROM sqlite_schema")
    return sorted(" ".join(re.sub(r"--.*", "", text).split()) for (text,) in texts)


def contents(url):
    """The schema, and the mail."""
    tables = ("office", "agents", "messages", "deliveries", "attachments", "keys", "events")
    return schema(url), [execute(url, f"SELECT * FROM {table} ORDER BY 1, 2") for table in tables]


def copies(url):
    """The folders in a SQLite store's own that could be taken for a post office."""
    return sorted(str(file.parent) for file in Path(url).glob("*/mail.db"))


def digest(package, format):
    """Of the statements of a format's step in a package's folder, without comments and layout."""
    # In the order in which they were hashed: PostgreSQL's own, the shared ones, SQLite's own.
    scripts = sorted(
        package.glob(f"**/schema/{format}/*.sql"),
        key=lambda path: ({"postgres": 0, "sqlite": 2}.get(path.parts[-4], 1), path.name),
    )
    code = "".join(re.sub(r"--.*|\s", "", each.read_text(encoding="utf-8")) for each in scripts)
    return hashlib.sha256(code.encode()).hexdigest()


def folder_of(format):
    return Path(__file__).parent / f"format-{format}"


def read(file):
    return json.loads(file.read_text(encoding="utf-8"))


def seconds_to(shown):
    """From now to when the last of these messages was sent."""
    written = datetime.fromisoformat(shown[-1]["message"]["sent_at"])
    return (written - datetime.now(UTC)).total_seconds()


def restore(url, format, source, seconds):
    """Put a stored post office at `url`, and move its clock before anything can fall due."""
    folder = folder_of(format)
    if source == "export":
        with contextlib.closing(open_store(url)) as store:
            store.create()
    elif source == "dump":
        options = [
            "-q",
            "--no-psqlrc",
            "--set",
            "ON_ERROR_STOP=1",
            "--file",
            folder / "postgres.sql",
        ]
        subprocess.run([postgres.program("psql"), *options, url], check=True)
    else:
        Path(url).mkdir()
        Path(url, "mail.db").write_bytes(gzip.decompress((folder / "mail.db.gz").read_bytes()))
    assert source == "export" or format_of(url) == format
    advance(url, seconds)
    if source == "export":
        Command(url)("import", str(folder / "export.jsonl"))


def as_json(value):
    return json.loads(json.dumps(value, default=plain))


def includes(now, then):
    """Whether JSON says all that it did. Later releases may add fields."""
    if isinstance(then, dict):
        return all(name in now and includes(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(includes, now, then))
    return now == then
