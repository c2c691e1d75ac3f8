"""The benchmark's arithmetic and its tables. Nothing here is timed, and no peer is needed."""

import json

import numpy as np
import pytest

from benchmarks import tables, timing
from benchmarks.agreement import agreement
from benchmarks.contestants.renderer import Case
from benchmarks.contestants.scout import Scout
from benchmarks.contestants.walks import walk
from benchmarks.goals import disagreements, goals
from benchmarks.peers import OURS, OURS_SMOOTH
from benchmarks.rounds import interleave
from benchmarks.sections.steps import BLIND, CAPTURING, CARTPOLE, MINIWORLD
from benchmarks.store import RESULTS_FILE, conditions, read_sections, write_sections
from benchmarks.views import FreeSpace, Source
from benchmarks.worker import ROOT, Worker, WorkerFailed
from scout_gym.envs.scout import SpatialScoutEnv
from scout_gym.render import Rasterizer
from scout_gym.world.camera import Intrinsics, Pose


def at(per_cpu_s, per_wall_s=None):
    return [{"count": 100, "cpu_s": 100 / per_cpu_s, "wall_s": 100 / (per_wall_s or per_cpu_s)}]


@pytest.fixture
def sections():
    rates = {
        "rooms": {OURS: 3000, OURS_SMOOTH: 900, "moderngl": 600, "MuJoCo": 250},
        "flats": {OURS: 6000, OURS_SMOOTH: 900, "moderngl": 100, "MuJoCo": 250},
        "close-ups": {OURS: 50, OURS_SMOOTH: 40, "moderngl": 25, "MuJoCo": 10},
    }
    same = {"depth_share": 0.999, "colour_error": 1.0}
    found = {
        "captures": {
            "versions": dict.fromkeys(rates["rooms"], "some version"),
            "absent": {"SAPIEN": "not installed"},
            "workloads": {name: {"triangles": {"val/0": 10}, "poses": 4} for name in rates},
            "agreement": {name: {"moderngl": same, "MuJoCo": same} for name in rates},
            "samples": {name: {"64": {who: at(n) for who, n in row.items()}} for name, row in rates.items()},
        },
        "steps": {"samples": {CAPTURING: at(600), MINIWORLD: at(100), BLIND: at(10), CARTPOLE: at(120)}},
        "vector": {
            "threaded_envs": 16,
            "threads": {"1": at(100), "2": at(90, 170)},
            "envs": {"8": at(105), "80": at(10)},
            "memory": {"envs": 64, "homes": 64, "resident_bytes": 5e8},
        },
        "triangles": {"samples": {"64": {"plain": at(400), "finer": at(100)}}},
        "startup": {"warm_s": [1, 9, 1.5], "cold_s": [21]},
    }
    machine = conditions()
    return {name: {"conditions": machine, **section} for name, section in found.items()}


def test_each_goal_has_the_right_ratio_and_verdict(sections):
    found = list(goals(sections))
    assert "MuJoCo" in found[0].measure  # On rooms and flats together: 4000 against 250, and moderngl's 171.
    assert [goal.value for goal in found] == pytest.approx([16, 6, 12, 1.7, 10.5, 0.5, 4, 1.5, 21])
    verdicts = ["met", "aim met", "missed", "met", "met", "met", "missed", "met", "missed"]
    assert [goal.verdict.strip("*") for goal in found] == verdicts


def test_no_ratio_is_claimed_without_a_peer(sections):
    sections["captures"]["versions"] = {OURS: "", OURS_SMOOTH: ""}
    del sections["steps"]["samples"][MINIWORLD]
    assert not any("peer" in goal.measure or MINIWORLD in goal.measure for goal in goals(sections))


def test_stored_results_become_tables(sections, tmp_path):
    write_sections(tmp_path / "speed.json", sections)
    text = tables.markdown(read_sections(tmp_path / "speed.json"))
    assert "(MuJoCo), 64 px | 16.00x | at least 10x | 30x | met |" in text
    assert "| close-ups | 64 | 50 | 40 | 25 | 10 | 2.0x |" in text
    assert "`num_threads=2` | 1,440 | 2,720 |" in text
    assert "SAPIEN is absent: not installed" in text


def test_results_of_another_format_are_refused(tmp_path):
    (tmp_path / "speed.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(ValueError, match="format 99"):
        read_sections(tmp_path / "speed.json")


def test_only_the_generated_block_is_replaced():
    page = f"above\n{tables.START}\nold\n{tables.END}\nbelow"
    assert tables.with_block(page, "new") == f"above\n{tables.START}\n\nnew\n\n{tables.END}\nbelow"
    with pytest.raises(ValueError, match="needs the lines"):
        tables.with_block(f"{tables.END}\n{tables.START}", "new")


@pytest.mark.skipif(not RESULTS_FILE.exists(), reason="no full run has been recorded")
def test_the_docs_show_the_stored_results():
    page = (ROOT / "docs" / "speed.md").read_text("utf-8")
    assert tables.with_block(page, tables.markdown(read_sections(RESULTS_FILE))) == page


def test_a_peer_that_draws_something_else_is_called_out(sections):
    colour, depth = np.zeros((1, 4, 3), np.uint8), np.array([[2.0, 2.0, 0.0, 0.0]])
    found = agreement([(colour, depth)], [(colour + 6, np.array([[2.01, 2.1, 1.0, 0.0]]))])
    assert found == pytest.approx(
        {"depth_share": 1 / 3, "colour_error": 6}
    )  # Shared emptiness earns nothing.
    assert not disagreements(sections)
    sections["captures"]["agreement"]["flats"]["MuJoCo"] = found
    assert tables.markdown(sections).startswith("**Not comparable:** MuJoCo matches only 33.3%")


def test_samples_are_whole_passes_without_their_set_up(monkeypatch):
    class Clock:
        now = 0

        def perf_counter(self):
            return self.now

        def process_time(self):
            return 2 * self.now

    def work():
        clock.now += 1
        return 5

    def start_pass():
        for _ in range(3):
            clock.now += 100
            yield work

    monkeypatch.setattr(timing, "time", clock := Clock())
    assert timing.take_sample(start_pass, least_s=4) == {"count": 30, "cpu_s": 12, "wall_s": 6}


def test_rounds_alternate_and_the_slow_sit_out():
    order = []

    class Stub:
        def call(self, method, case, least_s):
            order.append(case)
            return {"count": 1, "cpu_s": 1, "wall_s": 6 if case == "c" else 1}

    interleave({name: (Stub(), name) for name in "abc"}, rounds=3, sample_s=0, budget_s=10)
    assert "".join(order) == "abc" + "cba" + "ab"


def test_a_worker_returns_samples_and_errors():
    with Worker("envs:CartPole") as worker:
        assert worker.call("sample", None, 0)["count"] == 500
        with pytest.raises(WorkerFailed, match="no_such_method"):
            worker.call("no_such_method")


def test_our_tool_calls_reach_each_pose():
    source = Source("val/2")
    poses = [Pose(0.3, -0.2, 1.2, 170, -40), Pose(-0.4, 0.5, 1.7, -100, 20)]
    drawn = Scout({"some": {source: poses}}).pictures(Case("some", 32))
    direct = Rasterizer(source.load(), Intrinsics(32, 32), antialias=False)
    found = agreement([(direct.rgb(pose), direct.labels(pose).depth) for pose in poses], drawn)
    assert found["depth_share"] > 0.99
    assert found["colour_error"] < 0.5


def test_subdividing_gives_ten_times_the_triangles_and_the_same_picture():
    plain, finer = Source("val/6").load(), Source("val/6", finer=True).load()
    assert finer.triangle_count == 10 * plain.triangle_count
    renderers = (Rasterizer(scene, Intrinsics(64, 64)) for scene in (plain, finer))
    pose = plain.camera_start
    found = agreement(*([(one.rgb(pose), one.labels(pose).depth)] for one in renderers))
    assert found["depth_share"] > 0.98
    assert found["colour_error"] < 3


def test_a_walk_gets_about_and_stays_indoors():
    env = SpatialScoutEnv("val/0", resolution=32)
    env.reset(seed=0)
    space, places = FreeSpace(env.episode.scene), set()
    for action in walk("val/0", 100, 32):
        env.step(action)
        assert env.episode.world_pose.position in space
        places.add(env.episode.world_pose[:3])
    assert 20 < len(places) < 80
