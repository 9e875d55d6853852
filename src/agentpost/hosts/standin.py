"""The former home of `wake_once`."""

from agentpost.hosts import waker


def wake_once(url: str, agent: str, message_id: str) -> None:
    """See `waker.wake_once`."""
    waker.wake_once("openclaw", url, agent, message_id)
