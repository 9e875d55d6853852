"""A real PostgreSQL server in a temporary folder, one for each test process."""

import atexit
import contextlib
import functools
import glob
import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile

import psycopg

from tests.driving import eventually

PASSWORD = "s3cret-pw"
_STOPS = {"fast": signal.SIGINT, "immediate": signal.SIGQUIT}


def program(name):
    """The path of one of the server's programs. If there is none, that is a failure."""
    installed = glob.glob(f"/usr/lib/postgresql/*/bin/{name}")
    newest = max(installed, key=lambda path: float(path.split("/")[4]), default=None)
    found = newest or shutil.which(name)
    assert found, f"PostgreSQL's {name} is not installed"
    return found


class Server:
    """Listens on a free port of 127.0.0.1, and on a Unix socket in `folder`."""

    def __init__(self, **settings):
        self.folder = tempfile.mkdtemp(prefix="agentpost-pg-", dir="/tmp")
        self.as_its_user = {"cwd": self.folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self.as_its_user |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        with open(f"{self.folder}/password", "w") as file:
            file.write(PASSWORD)
        os.chmod(file.name, 0o644)
        options = "-D data -U agentpost -E UTF8 --locale C -A scram-sha-256 --pwfile password -N"
        subprocess.run(
            [program("initdb"), *options.split()],
            check=True,
            stdout=subprocess.DEVNULL,
            **self.as_its_user,
        )
        self._settings = {
            "port": self.port,
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": self.folder,
            **settings,
        }
        self._numbers = itertools.count()
        self._process = None
        self.start()

    def url(self, database="postgres", *, unix=False):
        """With `unix`, a URL that works from other network namespaces too."""
        if unix:
            return f"postgresql://agentpost:{PASSWORD}@:{self.port}/{database}?host={self.folder}"
        return f"postgresql://agentpost:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def start(self):
        """Start it, and wait until it takes connections."""
        flags = [f"--{name}={value}" for name, value in self._settings.items()]
        with open(f"{self.folder}/log", "ab") as log:
            self._process = subprocess.Popen(
                [program("postgres"), "-D", "data", *flags],
                stdout=log,
                stderr=log,
                **self.as_its_user,
            )
        eventually(self._answers)

    def _answers(self):
        if self._process.poll() is not None:
            with open(f"{self.folder}/log") as log:
                raise AssertionError(f"PostgreSQL has ended:\n{log.read()[-2000:]}")
        with contextlib.suppress(psycopg.OperationalError):
            return execute(self.url(), "SELECT 1")

    def stop(self, mode="fast"):
        """Stop it: `fast` is a clean shutdown, and `immediate` a crash."""
        self._process.send_signal(_STOPS[mode])
        self._process.wait(120)

    def restart(self, mode="fast"):
        """Stop it, and start it again on the same port."""
        self.stop(mode)
        self.start()

    def remove(self):
        """Stop it, and delete its folder."""
        self.stop("immediate")
        shutil.rmtree(self.folder, ignore_errors=True)

    @contextlib.contextmanager
    def fresh_url(self, *, unix=False, options=""):
        """The URL of a new, empty database, which is dropped afterwards."""
        name = f"test{next(self._numbers)}"
        execute(self.url(), f"CREATE DATABASE {name} {options}")
        try:
            yield self.url(name, unix=unix)
        finally:
            execute(self.url(), f"DROP DATABASE {name} WITH (FORCE)")


def execute(url, text, parameters=None):
    """Run SQL on a connection of its own, and return its rows, if any."""
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(text, parameters)
        return cursor.fetchall() if cursor.description else []


@functools.cache
def server():
    """This process's server. No test cuts the power, so it need not wait for the disk."""
    started, owner = Server(fsync="off", shared_buffers="32MB"), os.getpid()
    atexit.register(lambda: os.getpid() == owner and started.remove())
    return started


def fresh_url(*, unix=False):
    """A context manager that gives the URL of an empty database."""
    return server().fresh_url(unix=unix)


def restart(mode="fast"):
    """Restart this process's server: `fast` is a clean shutdown, and `immediate` a crash."""
    server().restart(mode)
