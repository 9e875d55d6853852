"""Copies of one request that reach the server out of order."""

import asyncio

import pytest

import agentpost
from agentpost.server.api.replays import Replays


def test_a_wait_that_a_late_copy_has_displaced_may_be_tried_again():
    async def both():
        replays, name = Replays(), ("token", "request")
        second_try = asyncio.create_task(replays.once(name, asyncio.Event().wait, waits=True))
        await asyncio.sleep(0)
        late_copy = asyncio.create_task(replays.once(name, asyncio.Event().wait, waits=True))
        try:
            await second_try
        finally:
            late_copy.cancel()

    with pytest.raises(agentpost.Unavailable) as raised:
        asyncio.run(both())
    assert raised.value.code == "busy"
