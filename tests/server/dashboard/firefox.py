"""The machine's own Firefox, kept off the network, and driven over WebDriver BiDi.

Playwright needs a patched Firefox, or commands that Debian's lacks.
"""

import contextlib
import itertools
import json
import shutil
import subprocess

from websockets.sync.client import connect

from tests.driving import eventually

_QUIET = {"network.dns.disabled": True, "network.proxy.type": 0, "intl.accept_languages": "en"}


class Tab:
    def __init__(self, socket):
        self._socket, self._numbers = socket, itertools.count()
        self._call("session.new", capabilities={})
        self._context = self._call("browsingContext.create", type="tab")["context"]

    def goto(self, url):
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def resize(self, width, height):
        size = {"width": width, "height": height}
        self._call("browsingContext.setViewport", context=self._context, viewport=size)

    def evaluate(self, script):
        """The value of a script, which is a number, a text or nothing."""
        target = {"context": self._context}
        got = self._call("script.evaluate", expression=script, target=target, awaitPromise=False)
        return got["result"].get("value")

    def find(self, selector, text=""):
        """Waits for an element that has this text, in it or as its value."""
        script = (
            f"[...document.querySelectorAll({json.dumps(selector)})]"
            f".find(it => (it.textContent || it.value || '').includes({json.dumps(text)}))"
        )

        def found():
            target = {"context": self._context}
            with contextlib.suppress(RuntimeError):  # The page is being replaced.
                got = self._call(
                    "script.evaluate", expression=script, target=target, awaitPromise=False
                )
                return got.get("result", {}).get("sharedId")

        return eventually(found)

    def click(self, selector, text=""):
        element = {"sharedId": self.find(selector, text)}
        self._call(
            "script.callFunction",
            functionDeclaration="it => it.scrollIntoView({block: 'center'})",
            arguments=[element],
            target={"context": self._context},
            awaitPromise=False,
        )
        origin = {"type": "element", "element": element}
        steps = [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}]
        steps += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", steps)

    def type(self, selector, text):
        self.click(selector)
        self._perform("key", [{"type": k, "value": c} for c in text for k in ("keyDown", "keyUp")])

    def _perform(self, device, steps):
        actions = [{"type": device, "id": device, "actions": steps}]
        self._call("input.performActions", context=self._context, actions=actions)

    def _call(self, method, **params):
        self._socket.send(
            json.dumps({"id": next(self._numbers), "method": method, "params": params})
        )
        answer = json.loads(self._socket.recv(timeout=120))
        if answer["type"] == "error":
            raise RuntimeError(answer["message"])
        return answer["result"]


@contextlib.contextmanager
def launched(profile):
    """A tab of a headless browser, which keeps its files in the folder `profile`."""
    found = shutil.which("firefox-esr") or shutil.which("firefox")
    assert found, "These tests need Firefox on PATH."
    profile.mkdir()
    settings = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in _QUIET.items())
    (profile / "user.js").write_text("".join(settings))
    command = [
        found,
        "--headless",
        "--no-remote",
        "--profile",
        profile,
        "--remote-debugging-port=0",
    ]
    announcement = profile / "WebDriverBiDiServer.json"
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            at = json.loads(eventually(lambda: announcement.exists() and announcement.read_text()))
            with connect(f"ws://127.0.0.1:{at['ws_port']}/session", proxy=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()
