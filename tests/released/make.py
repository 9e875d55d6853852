"""Writes the files in format-N/, which never change once that format is released.

python -m tests.released.make 2    # all of the present format, by the present code
python -m tests.released.make 1    # the dump of format 1, by the first release from its export
"""

import argparse
import gzip
import json
import subprocess
import tempfile
from pathlib import Path

import agentpost
from agentpost.store import sql
from agentpost.value import plain
from tests.backends import postgres
from tests.driving import Command
from tests.released import sample, stored
from tests.released.release import Release


def dump(url, file):
    options = ["--schema", "agentpost", "--no-owner", "--no-privileges", "--file", file]
    subprocess.run([postgres.program("pg_dump"), *options, url], check=True)


def first_format(folder, scratch, database):
    release, shown = Release(scratch), stored.read(folder / "messages.json")
    release.json(database, "join", "alice")
    # Or the import would end the leases and delays that have passed since.
    back = round(stored.seconds_to(shown) * 1000)
    stored.execute(database, f"UPDATE office SET clock_offset = {back}")
    release.json(database, "import", folder / "export.jsonl")
    stored.execute(database, "UPDATE office SET clock_offset = 0")
    dump(database, folder / "postgres.sql")


def present_format(folder, scratch, database):
    def write(url, name):
        text = json.dumps(sample.write(url), default=plain, ensure_ascii=False)
        (folder / name).write_text(text.replace('{"message": ', '\n{"message": ') + "\n", "utf-8")

    folder.mkdir(exist_ok=True)
    digest = stored.digest(Path(agentpost.__file__).parent, sql.FORMAT)
    (folder / "schema.sha256").write_text(digest + "\n")
    write(database, "shown-postgres.json")
    dump(database, folder / "postgres.sql")
    write(url := str(scratch / "post"), "shown.json")
    (folder / "export.jsonl").write_text(Command(url)("export").stdout, "utf-8")
    stored.execute(url, "PRAGMA wal_checkpoint(TRUNCATE)")
    (folder / "mail.db.gz").write_bytes(gzip.compress(Path(url, "mail.db").read_bytes(), mtime=0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("format", type=int, choices=(1, sql.FORMAT))
    format = parser.parse_args().format
    with tempfile.TemporaryDirectory() as scratch, postgres.fresh_url() as database:
        make = first_format if format == 1 else present_format
        make(stored.folder_of(format), Path(scratch), database)
