"""Where a run takes place, and what can be broken there."""

import contextlib
import json
import os
import shutil
import subprocess

import apsw

from tests.faults import folders
from tests.faults.workload import FILER
from tests.proxy import Proxy

_DISK = "size=512m"


class Sqlite:
    """`store` is the post office itself, and `url` the way to it for the actors."""

    faults = ("pause", "suspend", "clock", "bell", "disk")
    files = format = None

    def __init__(self, work, cleanup, mounted=True):
        self.work, self.cleanup, self.env = work, cleanup, {}
        self.disk = work / "disk"
        self.disk.mkdir()
        if mounted:
            subprocess.run(["mount", "-t", "tmpfs", "-o", _DISK, "tmpfs", self.disk], check=True)
            cleanup.callback(subprocess.run, ["umount", "--lazy", self.disk], check=True)
        self.url = self.store = str(self.disk / "post")

    def open(self, command):
        """Called once the post office and its agents exist. `command` is the release in use."""

    def upgraded(self, command):
        """Called once the store has been upgraded."""

    def _run(self, command, *words):
        command = [*command, *words, "--url", self.store, "--json"]
        env = os.environ | {"HOME": str(self.work)}
        return json.loads(subprocess.check_output(command, env=env))

    def sql(self, text):
        """Look at the store without any of the product's code."""
        flags = apsw.SQLITE_OPEN_READWRITE
        with contextlib.closing(apsw.Connection(f"{self.store}/mail.db", flags)) as connection:
            connection.set_busy_timeout(60_000)
            return connection.execute(text).fetchall()

    def damage(self):
        """What the store's own integrity check finds."""
        return [line for (line,) in self.sql("PRAGMA integrity_check") if line != "ok"]

    def break_bell(self):
        shutil.rmtree(f"{self.store}/bells", ignore_errors=True)

    @contextlib.contextmanager
    def full_disk(self, at_once):
        """Shrink the disk to what it holds. A log that is reused would put off the effect."""
        if at_once:
            self.sql("PRAGMA busy_timeout=3000; PRAGMA wal_checkpoint(TRUNCATE)")
        while self._resize(f"size={shutil.disk_usage(self.disk).used + 4096}"):
            pass  # It has grown since we looked.
        try:
            with contextlib.suppress(OSError), open(self.disk / "filler", "wb", 0) as filler:
                while True:
                    filler.write(bytes(4096))
            yield
        finally:
            assert not self._resize(_DISK)
            (self.disk / "filler").unlink(missing_ok=True)

    def _resize(self, size):
        command = ["mount", "-o", f"remount,{size}", self.disk]
        return subprocess.run(command, capture_output=True).returncode


class Letters(Sqlite):
    format = "letters"

    def open(self, command):
        self.files = folders.FORMATS[self.format](str(self.disk / "shared"))
        self.files.create()
        self._run(command, "link", self.files.path, "--reads-here", FILER)


class Roles(Letters):
    format = "roles"


class Http(Sqlite):
    faults = (*Sqlite.faults, "connections", "server")

    def open(self, command):
        self._command = command
        self.env["AGENTPOST_TOKEN"] = self._run(command, "token", "create", "--operator")["secret"]
        self.proxy = self.cleanup.enter_context(contextlib.closing(Proxy(self._serve())))
        self.cleanup.callback(self._kill)
        self.url = self.proxy.url

    def upgraded(self, command):
        self._command = command
        self.restart_server()

    def restart_server(self):
        self._kill()
        self.proxy.upstream = self._serve()

    def _serve(self):
        command = [*self._command, "serve", "--url", self.store, "--port", "0", "--json"]
        env = os.environ | {"HOME": str(self.work)}
        with open(self.work / "errors.log", "ab") as log:
            self._server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, env=env)
        return json.loads(self._server.stdout.readline())["url"]

    def _kill(self):
        self._server.kill()
        self._server.communicate()


class Postgres:
    faults = ("pause", "suspend", "clock", "bell", "connections", "server")
    files = format = None

    def __init__(self, work, cleanup):
        from tests.backends import postgres

        self.env, self._execute, self._server = {}, postgres.execute, postgres.server()
        self.store = cleanup.enter_context(postgres.fresh_url())
        self.proxy = cleanup.enter_context(contextlib.closing(Proxy(self.store)))
        self.url = self.proxy.url

    def open(self, _command):
        self.sql("CREATE EXTENSION amcheck SCHEMA public")

    def upgraded(self, _command):
        pass

    def sql(self, text):
        return self._execute(f"{self.store}?options=-csearch_path%3Dagentpost,public", text)

    def damage(self):
        """It raises if an index and its table disagree."""
        assert self.sql(
            "SELECT bt_index_check(indexrelid, true) FROM pg_index "
            "WHERE indrelid IN ('messages'::regclass, 'deliveries'::regclass, 'keys'::regclass)"
        )
        return []

    def break_bell(self):
        self.sql(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            "WHERE datname = current_database() AND query ILIKE 'LISTEN%'"
        )

    def restart_server(self):
        """A clean one: a crash may undo claims, which the checker does not allow for."""
        self._server.restart("fast")


VENUES = {"sqlite": Sqlite, "postgres": Postgres, "http": Http, "letters": Letters, "roles": Roles}
