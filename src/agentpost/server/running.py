"""A running server: its socket, its event loop, and the courier, hosts and alerts beside it."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import ipaddress
import socket
import ssl
import sys
import threading
import time
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self, cast

import uvicorn

from agentpost.alerts import links
from agentpost.alerts import serving as alerts
from agentpost.client import address, sign_in_links
from agentpost.errors import Error, Invalid, Unavailable
from agentpost.extensions.folders.courier import serving as courier
from agentpost.hosts import serving as hosts
from agentpost.office.admin import configure
from agentpost.remote.keepalive import keep_alive
from agentpost.server import public_url as public
from agentpost.server.dashboard import sign_in_link
from agentpost.server.middleware.auth import Auth
from agentpost.server.middleware.error_responses import ErrorResponses
from agentpost.server.middleware.host_check import HostCheck
from agentpost.server.middleware.rate_limit import RequestLimits
from agentpost.server.middleware.slow_clients import TimedConnection, with_timing
from agentpost.server.routing import Router

_THREADS = 12
"""The threads that run transactions. A waiter uses one only while it checks for mail."""
_STORE_CHECK = 2.0


class Server:
    """Serves the post office at `url`, in threads of its own, for the length of a `with` block."""

    url: str
    """The URL at which it listens."""
    dashboard: str
    """The link that signs a browser in."""
    exposed: bool
    """Whether other machines can reach it without TLS."""

    def __init__(
        self,
        url: str | None = None,
        *,
        host: str = "127.0.0.1",
        port: int = 0,
        names: Iterable[str] = (),
        certificate: str | None = None,
        key: str | None = None,
        limits: RequestLimits | None = None,
        public_url: str | None = None,
    ) -> None:
        self._store_url = address.resolve(url)
        if address.is_remote(self._store_url):
            raise Invalid(
                "A server needs the store itself, not another server.",
                "Give --url a folder or a postgresql:// URL.",
                code="invalid_url",
            )
        self._host, self._port, self._names = host.strip("[]"), port, tuple(names)
        self._tls = _tls(certificate, key) if certificate else None
        self._auth = Auth(address.open_store(self._store_url), limits)
        self._auth.store_url = self._store_url
        self._auth.public_url = None if public_url is None else public.checked(public_url)
        self.desk = self._auth.desk
        """An operator's desk on the store."""
        self._started: Future[tuple[asyncio.AbstractEventLoop, asyncio.Event]] = Future()

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            _allow_many_files()
            listener = stack.enter_context(_listen(self._host, self._port))
            self._describe(listener)
            desk = self.desk
            stack.callback(desk.close)
            desk.store.create()
            self._auth.rules = desk.call(configure.rules)
            stack.enter_context(courier.serving(desk))
            stack.enter_context(hosts.serving(self._store_url))
            if self._auth.public_url:
                stack.enter_context(links.published(self._store_url, self._auth.public_url))
            stack.enter_context(alerts.serving(self._store_url))
            with contextlib.suppress(OSError):  # Only `agentpost dashboard` needs this.
                stack.enter_context(sign_in_links.servers_of(self._store_url).posting(self.url))
            self.dashboard = sign_in_link(self._auth, self.url)
            self._thread = threading.Thread(
                target=lambda: asyncio.run(self._serve(listener)), name="server", daemon=True
            )
            self._thread.start()
            loop, stop = self._started.result()
            stack.callback(self._thread.join)
            stack.callback(lambda: loop.is_closed() or loop.call_soon_threadsafe(stop.set))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def wait(self) -> None:
        """Sleep until a signal interrupts it, or the store gets a format that is too new."""
        # `join` would not do: once it has been interrupted, it always returns at once.
        while self._thread.is_alive():
            time.sleep(_STORE_CHECK)
            try:
                self.desk.call(configure.rules)
            except Error as error:
                if error.code == "newer_store":
                    raise
        raise Unavailable("The server has stopped.", "Its log says why.", code="server_fault")

    def _describe(self, listener: socket.socket) -> None:
        bound, port, *_ = listener.getsockname()
        ip = ipaddress.ip_address(bound)
        self.exposed = not (ip.is_loopback or self._tls)
        name = socket.gethostname() if ip.is_unspecified else self._host
        name = name if ip.is_loopback or not self._names else self._names[0].partition(":")[0]
        scheme = "https" if self._tls else "http"
        self.url = f"{scheme}://[{name}]:{port}" if ":" in name else f"{scheme}://{name}:{port}"

    async def _serve(self, listener: socket.socket) -> None:
        loop, stop = asyncio.get_running_loop(), asyncio.Event()
        loop.set_default_executor(ThreadPoolExecutor(_THREADS, "desk"))
        try:
            router = Router(self._auth)
            names = (*self._names, self._auth.public_url or "")
            app = ErrorResponses(HostCheck(router, names, self._host))
            server = uvicorn.Server(self._config(app))
            for mounted in router.first:
                await mounted.open()
        except BaseException as error:
            self._started.set_exception(error)
            return
        serving = asyncio.create_task(server.serve([listener]))
        serving.add_done_callback(lambda _: stop.set())
        self._started.set_result((loop, stop))  # The socket has been queueing clients all along.
        await stop.wait()
        app.stop()
        server.should_exit = True
        await serving
        await router.close()

    def _config(self, app: ErrorResponses) -> uvicorn.Config:
        tls = self._tls
        config = uvicorn.Config(
            with_timing(app),
            ssl_context_factory=(lambda _config, _default: tls) if tls else None,
            http=cast(Any, functools.partial(TimedConnection, self._auth.limits)),
            ws="none",
            lifespan="off",
            interface="asgi3",
            # No access log: a sign-in link holds a secret, and so does that of an alert.
            log_config=None,
            log_level="error",
            access_log=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=5,
        )
        config.load()
        return config


def _listen(host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, *_, where = min(found, key=lambda each: each[0] != socket.AF_INET)
        both = host == "::" and socket.has_dualstack_ipv6()
        listener = socket.create_server(where, family=family, backlog=2048, dualstack_ipv6=both)
    except (OSError, UnicodeError) as error:
        reason = (getattr(error, "strerror", None) or str(error)).partition(" (while")[0]
        raise Unavailable(
            f"Cannot listen on {host[:80]} port {port}: {reason}.",
            "Choose another with --port or --host.",
            code="cannot_listen",
        ) from None
    # Connections inherit this option. Without it, each response's body waits 40 ms for its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    keep_alive(listener)
    return listener


def _tls(certificate: str, key: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        reason = "they are not a PEM certificate and its key"
        raise Invalid(
            f"Cannot use {certificate} and {key or 'the key in it'} for TLS: "
            f"{reason if isinstance(error, ssl.SSLError) else error.strerror}.",
            "Give --tls-cert the certificate chain, and --tls-key its key, with no passphrase.",
            code="invalid_certificate",
        ) from None
    return context


def _allow_many_files() -> None:
    """Raise the limit on open files, which is usually 1,024, and 256 on macOS.

    Each waiter holds a socket and a doorbell.
    """
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        for wanted in (65536, hard, 10240):
            if 0 <= soft < wanted:
                with contextlib.suppress(ValueError, OSError):
                    resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
                    return
