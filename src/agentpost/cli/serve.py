"""The command `serve`."""

from __future__ import annotations

import argparse
import os

from agentpost.cli import dashboard, options, output
from agentpost.cli.options import Arguments, Parser, Run

PORT = 7678


def serve(parser: Parser) -> Run:
    """Serve the HTTP API, MCP, A2A and the dashboard.

    It also wakes the connected hosts, carries the mail of linked folders, and sends the alerts.

    agentpost serve
    agentpost serve --host 0.0.0.0 --allow-host post.example.org --tls-cert c.pem --tls-key k.pem
    """
    parser.add_argument(
        "--host", default="127.0.0.1", metavar="ADDRESS", help="listen here (default: loopback)"
    )
    parser.add_argument(
        "--port", type=_port, default=PORT, metavar="P", help=f"default: {PORT}; 0 picks a free one"
    )
    parser.add_argument(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="a DNS name by which clients reach the server (repeatable)",
    )
    parser.add_argument(
        "--public-url",
        metavar="URL",
        help="the address by which others reach it: for the links in alerts, and in A2A cards",
    )
    parser.add_argument("--tls-cert", metavar="FILE", help="serve HTTPS with this PEM chain")
    parser.add_argument("--tls-key", metavar="FILE", help="its key, unless the chain holds it")
    parser.add_argument(
        "--unit", choices=("systemd", "launchd"), help="print a service unit for this command"
    )

    def run(arguments: Arguments) -> None:
        if arguments.tls_key and not arguments.tls_cert:
            raise options.Usage("--tls-key needs --tls-cert.", "Give the certificate too.")
        if arguments.unit:
            _print_unit(arguments)
            return
        from agentpost.server.running import Server

        options.stop_on_sigterm()
        server = Server(
            arguments.url,
            host=arguments.host,
            port=arguments.port,
            names=arguments.allow_host,
            certificate=arguments.tls_cert,
            key=arguments.tls_key,
            public_url=arguments.public_url,
        )
        with server:
            link = server.dashboard
            text = (
                f"Serving {server.desk.location} at {server.url}\n"
                f"Dashboard: {link if dashboard.is_watched() else dashboard.without_secret(link)}\n"
                f"For an agent: AGENTPOST_URL={server.url} "
                "AGENTPOST_TOKEN=$(agentpost token create NAME)"
            )
            output.show(arguments.json, {"url": server.url, "dashboard": link}, text)
            if server.exposed:
                output.warn(
                    "warning: tokens and mail cross the network unencrypted. "
                    "Add --tls-cert, or put a proxy with TLS in front."
                )
            server.wait()

    return run


def _print_unit(arguments: Arguments) -> None:
    from agentpost.client import address
    from agentpost.hosts import service
    from agentpost.server import public_url

    url = address.resolve(arguments.url)
    if address.is_remote(url):
        raise options.Usage(
            "A server needs the store itself, not another server.",
            "Give --url a folder or a postgresql:// URL.",
        )
    given = [
        ("--host", arguments.host),
        ("--port", str(arguments.port)),
        *(("--allow-host", name) for name in arguments.allow_host),
        ("--public-url", arguments.public_url and public_url.checked(arguments.public_url)),
        ("--tls-cert", arguments.tls_cert and os.path.abspath(arguments.tls_cert)),
        ("--tls-key", arguments.tls_key and os.path.abspath(arguments.tls_key)),
    ]
    words = ["serve", *(word for option in given if option[1] for word in option)]
    name = service.name_of("serve", "serve", url)
    unit = service.unit(arguments.unit, words, {"AGENTPOST_URL": url}, name)
    output.show(arguments.json, {"unit": unit}, unit.rstrip("\n"))


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"{text[:20]!r} is no port. Give 0 to 65535")
    return int(text)
