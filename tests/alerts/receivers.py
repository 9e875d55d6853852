"""A push service on loopback, which takes what ntfy and a JSON webhook take."""

import contextlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from agentpost.alerts import addresses
from agentpost.alerts.sender import Sender

SECRET = "tangerine"


class Receiver(ThreadingHTTPServer):
    """Answers with `status`, and only while `awake` is set."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.status, self.awake = 200, threading.Event()
        self.awake.set()
        self.tries, self.taken = [], []
        place = f"127.0.0.1:{self.server_port}"
        self.urls = {
            "ntfy": f"ntfy://{place}/{SECRET}?mode=private",
            "webhook": f"json://{place}/{SECRET}",
        }

    @property
    def texts(self):
        return [f"{each['title']}\n{each['message']}" for each in self.taken]

    def link(self):
        """The first link in the latest alert."""
        return re.search(r"https?://\S+", self.texts[-1])[0]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        posted = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        awake, status = self.server.awake.is_set(), self.server.status
        self.server.tries.append(posted)
        self.server.awake.wait()
        if awake and status == 200:
            self.server.taken.append(posted)
        with contextlib.suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Length", "2")
            self.end_headers()
            self.wfile.write(b"{}")

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def receiving():
    with Receiver() as receiver:
        threading.Thread(target=receiver.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield receiver
        finally:
            receiver.awake.set()
            receiver.shutdown()


def subscribe(url, receiver, agent="me", language="en", kind="webhook", token=""):
    target = receiver.urls[kind]
    return addresses.add(url, agent, service=kind, language=language, url=target, token=token)


class Stepped:
    """A real sender, on a clock that the test moves."""

    def __init__(self, address):
        self.address, self.now, self.troubles = address, 0.0, []
        self._sender = Sender(address, self.troubles.append)

    def after(self, seconds):
        self.now += seconds
        self._sender.step(self.now)

    def settle(self):
        """Look, and again a quiet second later."""
        self.after(0)
        self.after(1)

    def close(self):
        self._sender.close()
