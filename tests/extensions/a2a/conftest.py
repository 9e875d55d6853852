from tests.server.a2a.conftest import *  # noqa: F403
