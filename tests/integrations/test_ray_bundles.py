"""What a cluster's workers are sent, and what they send back, without the cost of a cluster."""

import pickle
import sys
from pathlib import Path

import pytest

from scout_gym.errors import ScoutError
from scout_gym.providers import failures
from scout_gym.providers.messages import Usage
from scout_gym.runs.cluster.bundle import AgentBundle
from scout_gym.runs.cluster.connection import on_loopback


@pytest.mark.parametrize(
    "failure",
    [
        failures.TooLarge("Too many.", "images"),
        failures.Garbled("Unreadable.", wait_s=2.0, usage=Usage(input_tokens=5), may_be_billed=True),
        failures.Misconfigured("Wrong key."),
    ],
)
def test_a_providers_failure_crosses_from_a_worker_whole(failure):
    copy = pickle.loads(pickle.dumps(failure))
    assert (type(copy), str(copy), vars(copy)) == (type(failure), str(failure), vars(failure))


def test_an_agent_named_by_its_module_travels_with_its_imports_and_nothing_else(scout, tmp_path):
    Path("shipped/env").mkdir(parents=True)
    Path("shipped/__init__.py").write_text("")
    Path("shipped/part.py").write_text("class Base:\n    def run(self, tools, seed): ...")
    Path("shipped/agent.py").write_text("from shipped.part import Base\nclass Agent(Base): ...")
    Path("shipped/unused.py").write_text("")
    try:
        shipment = AgentBundle.of("shipped.agent:Agent")
    finally:
        for name in ("shipped", "shipped.part", "shipped.agent"):
            sys.modules.pop(name, None)
    assert sorted(shipment.files) == ["shipped/__init__.py", "shipped/agent.py", "shipped/part.py"]
    assert shipment.unpack(tmp_path / "there") == "shipped.agent:Agent"
    assert (tmp_path / "there/shipped/part.py").read_text() == Path("shipped/part.py").read_text()


def test_a_trained_explorer_travels_as_its_file(tmp_path):
    (tmp_path / "my explorer.npz").write_bytes(b"weights")
    there = AgentBundle.of(str(tmp_path / "my explorer.npz")).unpack(tmp_path / "there")
    assert Path(there).parent == tmp_path / "there"
    assert Path(there).read_bytes() == b"weights"


def test_a_private_name_that_ray_has_lost_is_named(monkeypatch):
    constants = pytest.importorskip("ray._private.ray_constants")
    monkeypatch.delattr(constants, "ENABLE_RAY_CLUSTER")
    with (
        pytest.raises(ScoutError, match=r"has no ray\._private\.ray_constants\.ENABLE_RAY_CLUSTER"),
        on_loopback(),
    ):
        pass
