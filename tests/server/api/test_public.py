"""The routes that need no token."""

import pytest

from tests.driving import eventually
from tests.server.clients import serving


@pytest.mark.stores("postgres")
def test_health_fails_quickly_while_the_database_is_down_and_tells_nothing_of_it(url, caplog):
    from tests.backends import postgres

    with serving(url) as api:
        stranger = api.client(None)
        postgres.server().stop()
        try:
            response = stranger.get("/health", timeout=20)
        finally:
            postgres.server().start()
        assert response.status_code == 503 and "postgres" not in response.text
        eventually(lambda: stranger.get("/health").status_code == 200)
    assert postgres.PASSWORD not in caplog.text
