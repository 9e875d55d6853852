import pytest

from tests.server.clients import serving


@pytest.fixture
def api(url):
    with serving(url) as served:
        yield served
