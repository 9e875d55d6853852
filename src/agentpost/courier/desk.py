"""The desk that every direct user of a store gets."""

from agentpost.office.local import LocalDesk


class CarryingDesk(LocalDesk):
    """A local desk."""
