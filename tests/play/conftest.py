import contextlib
import http.client
import json
import threading
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from scout_gym.integrations.play.server import PlayServer, listen
from scout_gym.integrations.session import open_session
from scout_gym.runs.settings import Settings
from scout_gym.scenes.export import export_glb
from tests.browser import browser, page
from tests.cli.conftest import scout
from tests.report.agents import boxes

__all__ = ["browser", "page", "scout"]


def ask(url, path, body=None, headers=None):
    """The status, and the JSON or the bytes."""
    with contextlib.closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
        content = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, content, headers or {})
        response = connection.getresponse()
        is_json = response.getheader("content-type") == "application/json"
        return response.status, json.load(response) if is_json else response.read()


def turn(url, *calls, task=1, headers=None):
    body = {"task": task, "calls": [{"name": name, "arguments": arguments} for name, arguments in calls]}
    return ask(url, "/turn", body, headers)


@pytest.fixture
def serving(scout):
    """A context in which the room of boxes is served, into the run folder `out`. It gives the address."""

    @contextlib.contextmanager
    def serve(crate="crate", homes=1):
        references = [f"boxes{number}.glb" for number in range(homes)]
        for reference in references:
            export_glb(boxes(crate), reference)
        with listen(0) as listener, open_session(Settings("human"), references, Path("out"), None) as session:
            server = PlayServer(session, listener)
            thread = threading.Thread(target=server.serve)
            thread.start()
            try:
                yield server.url
            finally:
                server.stop()
                thread.join()

    return serve
