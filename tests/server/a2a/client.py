"""The official A2A client, called from plain code."""

import contextlib
import queue
import uuid

import httpx
from a2a import types
from a2a.client import ClientConfig, create_client
from anyio.from_thread import start_blocking_portal
from google.protobuf.json_format import MessageToDict, ParseDict


def request(*parts, configuration=None, metadata=None, **fields):
    """A request to send these parts; a string is a text part."""
    parts = [{"text": part} if isinstance(part, str) else part for part in parts]
    message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": parts, **fields}
    return {"message": message, "configuration": configuration, "metadata": metadata}


def state(task):
    return task["status"]["state"].removeprefix("TASK_STATE_").lower()


def said(holder):
    """The text of a message or an artifact."""
    return holder["parts"][0]["text"]


class Stream:
    """The events of a call that runs in the background, as JSON."""

    def __init__(self, portal, events):
        self._events = queue.Queue()
        self.call = portal.start_task_soon(self._pump, events)

    async def _pump(self, events):
        try:
            async for event in events:
                self._events.put(MessageToDict(event))
        except Exception as error:
            self._events.put(error)
        self._events.put(None)

    def __iter__(self):
        return self

    def __next__(self):
        if isinstance(event := self._events.get(timeout=60), Exception):
            raise event
        if event is None:
            raise StopIteration
        return event


class Peer:
    """One agent, as its card tells a client to reach it."""

    def __init__(self, portal, plain, streaming):
        self._portal, self._plain, self._streaming = portal, plain, streaming
        self._streams = []

    def send(self, *parts, stream=False, **options):
        client = self._streaming if stream else self._plain
        asked = ParseDict(request(*parts, **options), types.SendMessageRequest())
        return self._stream(client.send_message(asked))

    def submit(self, *parts, **options):
        return next(self.send(*parts, configuration={"returnImmediately": True}, **options))["task"]

    def subscribe(self, id):
        return self._stream(self._streaming.subscribe(types.SubscribeToTaskRequest(id=id)))

    def get(self, id, **options):
        return self._call(self._plain.get_task, types.GetTaskRequest(id=id, **options))

    def cancel(self, id):
        return self._call(self._plain.cancel_task, types.CancelTaskRequest(id=id))

    def list(self, **options):
        return self._call(self._plain.list_tasks, types.ListTasksRequest(**options))

    def hang_up(self):
        for stream in self._streams:
            stream.call.cancel()

    def _stream(self, events):
        self._streams.append(Stream(self._portal, events))
        return self._streams[-1]

    def _call(self, method, asked):
        return MessageToDict(self._portal.call(method, asked))


@contextlib.contextmanager
def reaching(url, token, **headers):
    http = httpx.AsyncClient(
        headers={"Authorization": f"Bearer {token}", **headers},
        timeout=60,
        trust_env=False,
        verify=False,  # Plain HTTP on loopback; this spares loading the certificates.
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(http):
        configs = (ClientConfig(httpx_client=http, streaming=each) for each in (False, True))
        peer = Peer(portal, *(portal.call(create_client, url, config) for config in configs))
        try:
            yield peer
        finally:
            peer.hang_up()


NEEDS_INPUT = {"a2a": {"state": "input-required"}}


def taken(agent):
    (mail,) = agent.receive(wait=60)
    return mail


def summary(event):
    if update := event.get("statusUpdate"):
        return state(update), "message" in update["status"] and said(update["status"]["message"])
    return "artifact", said(event["artifactUpdate"]["artifact"])


def nested(depth):
    return {"in": nested(depth - 1)} if depth else 1
