"""A desk with the courier's hooks."""

from agentpost.courier.hooks import CourierHooks
from agentpost.office.desk.local import LocalDesk
from agentpost.store.interface import Store


class CarryingDesk(LocalDesk):
    """See `CourierHooks`."""

    def __init__(self, store: Store) -> None:
        super().__init__(store, CourierHooks(store))
