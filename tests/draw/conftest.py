import pytest

from tests.browser import browser, page  # noqa: F401
from tests.cli.conftest import scout  # noqa: F401
from tests.vlm.conftest import offline  # noqa: F401
from tests.vlm.servers import WIRES
from tests.vlm.servers.base import Server
from tests.vlm.servers.images import IMAGE_WIRES


@pytest.fixture
def serve():
    servers = []

    def start(model, provider="openai", draws=True, **options):
        servers.append(Server((IMAGE_WIRES if draws else WIRES)[provider], model, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.close()
