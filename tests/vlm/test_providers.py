"""One task, the same through every wire format."""

import io
import json
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from scout_gym.providers.messages import Picture
from scout_gym.runs.replay import replay, stored_episode
from tests.vlm.conftest import every_provider, record, rows, scores
from tests.vlm.models import colour_finder, photographer
from tests.vlm.servers import WIRES
from tests.vlm.servers.base import KEY, Said


def test_a_model_that_points_in_its_images_scores_alike_through_every_provider_and_convention(serve, run):
    by_units = {}
    for provider in WIRES:
        for units in ("pixels", "xy1000", "yx1000"):
            server, out = serve(provider), f"{provider}-{units}"
            found = scores(run(server, "--coordinates", units, "--resolution", 256, "--json", out=out))
            assert not server.rejected
            predictions = json.loads(Path(out, "blocks", "predictions.json").read_text())["predictions"]
            points = [prediction["xyz_m"] for prediction in predictions]
            assert found["macro"]["all_mean_iou"] > 0.75
            assert by_units.setdefault(units, points) == points
    for points in by_units.values():  # Whole thousandths are a quarter of a pixel apart.
        assert np.abs(np.subtract(points, by_units["pixels"])).max() < 0.02


def test_reading_one_convention_as_another_ruins_the_score(serve, run):
    server = serve(model=lambda seen: colour_finder(seen, "yx1000"))
    found = scores(run(server, "--coordinates", "xy1000", "--max-turns", 3, "--json"))
    assert found["macro"]["all_mean_iou"] == 0


@every_provider
def test_text_mode_offers_no_tools_and_scores_the_same(serve, run, provider):
    server = serve(provider)
    as_text = scores(run(server, "--tool-mode", "text", "--json"))
    assert not any(seen.tools for seen in server.answered)
    assert as_text["macro"] == scores(run(server, "--json", out="native"))["macro"]
    assert as_text["macro"]["coverage"] == 1


@every_provider
def test_every_provider_gets_the_same_reminders_and_nudges(serve, run, provider):
    server = serve(provider, lambda seen: Said("Let me think.") if seen.turn == 5 else photographer(99)(seen))
    assert scores(run(server, "--max-turns", 12, "--json"))["tasks"]["blocks"]["ending"] == "out_of_turns"
    assert server.turns == list(range(1, 13))
    assert [seen.turn for seen in server.answered if "turns are left" in seen.latest] == [3, 10]
    assert [seen.turn for seen in server.answered if "called no tool" in seen.latest] == [6]


@pytest.mark.parametrize(
    ("provider", "effort", "sent"),
    [
        ("openai", "high", '"effort": "high"'),
        ("openai-chat", "low", '"reasoning_effort": "low"'),
        ("anthropic", "high", '"output_config": {"effort": "high"}'),
        ("anthropic", "40000", '"budget_tokens": 40000'),
        ("google", "low", 'evel": "LOW"'),
        ("google", "2048", 'udget": 2048'),
    ],
)
def test_effort_reaches_even_a_model_that_no_library_knows(serve, run, provider, effort, sent):
    server = serve(provider)
    server.name = "next-years-model"
    assert scores(run(server, "--effort", effort, "--json"))["macro"]["coverage"] == 1
    assert all(sent in json.dumps(seen.body) for seen in server.answered)
    assert effort in json.dumps(rows("journal.jsonl")[0]["parameters"]).lower()


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_temperature_that_would_not_be_sent_is_refused(serve, run, provider):
    server = serve(provider)
    done = run(server, "--temperature", 0.5, "--effort", "high")
    assert (done.status, server.arrivals) == (2, [])
    assert "Leave out --temperature" in done.err


@pytest.mark.parametrize("provider", ["openai", "openai-chat", "google"])
def test_sampling_options_are_sent_and_tools_are_not_made_strict(serve, run, provider):
    server = serve(provider)
    server.name = "next-years-model"
    scores(run(server, "--temperature", 0.25, "--max-output-tokens", 1234, "--json"))
    body = json.dumps(server.answered[0].body)
    assert '"temperature": 0.25' in body
    assert 'okens": 1234' in body
    assert '"strict": true' not in body


def test_the_published_protocol_shows_384_px_reads_512_px_and_is_labelled(serve, run):
    server = serve()
    done = run(server, "--protocol", "published", "--resolution", 512, "--coordinates", "xy1000")
    assert "(published protocol): all-target mean IoU 0." in done.out
    image = PIL.Image.open(io.BytesIO(server.answered[0].of("image")[0]))
    reference = PIL.Image.open(io.BytesIO(Picture.jpeg(np.zeros((8, 8, 3), np.uint8), 82).data))
    assert (image.size, image.quantization) == ((384, 384), reference.quantization)
    assert '"width":512' in server.answered[1].latest


def test_a_users_prompt_replaces_ours_however_it_was_saved(serve, run):
    Path("my prompt.txt").write_text("Trouvez les objets.\r\nVite {à} 100%.", encoding="utf-16")
    server = serve()
    scores(run(server, "--prompt", "my prompt.txt", "--json"))
    assert server.answered[0].system.startswith("Trouvez les objets.\nVite {à} 100%.\n\nYou have 100 turns.")


def test_the_trace_shows_each_turn_in_frame_pixels_and_replays_offline(serve, run):
    server = serve("anthropic")
    found = scores(run(server, "--coordinates", "yx1000", "--json"))
    task, trace = Path("out/blocks"), rows("agent_trace.jsonl")
    replies = [row["reply"] for row in trace if "reply" in row]
    assert [(r["text"], r["thinking"]) for r in replies] == [
        ("Next.", "Hmm."),
        ("Next.", "Hmm."),
        ("Done.", "Hmm."),
    ]

    episode = stored_episode(task)
    frames = [episode.start_image]
    frames += [result.image for _, result in replay(task, episode) if result and result.image is not None]
    assert [Picture.jpeg(frame).data for frame in frames] == server.answered[-1].of("image")
    assert episode.score()["all_mean_iou"] == found["macro"]["all_mean_iou"]
    pointing = next(row["arguments"] for row in trace if row.get("tool") == "triangulate_observations")
    u, v = map(int, pointing["observations"][0]["pixel_xy"])
    assert frames[0][v, u].tolist() == [
        255 * (pointing["id"] == colour) for colour in ("red", "green", "blue")
    ]
    assert not any(b"/9j/" in path.read_bytes() or path.suffix == ".jpg" for path in task.iterdir())


def test_a_trace_that_was_edited_does_not_replay(serve, run):
    scores(run(serve(), "--json"))
    trace = Path("out/blocks/agent_trace.jsonl")
    trace.write_text(trace.read_text().replace('"right": 0.7', '"right": 0.6'))
    with pytest.raises(ValueError, match="turn 1 has another result"):
        list(replay(trace.parent, stored_episode(trace.parent)))


@every_provider
def test_odd_text_from_a_model_stays_text_and_the_key_is_stored_nowhere(serve, run, provider):
    odd = "<script>\x1b[2J\u2028 é \ud83d"
    server = serve(provider, faults={1: Said(odd, [("list_entities", {odd: 1})])})
    done = run(server)
    assert (done.status, server.rejected) == (0, [])
    assert rows("agent_trace.jsonl")[0]["reply"]["text"][:-1] == odd[:-1]
    assert record()["ending"] == "finished"
    assert not any(KEY.encode() in path.read_bytes() for path in Path("out").rglob("*") if path.is_file())


def test_the_sdks_own_variable_for_the_address_is_used_and_recorded(serve, scout, blocks, monkeypatch):
    server = serve()
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + "?api-version=2025-01-01")
    scores(scout("run", *server.options[:2], "--scene", blocks, "--out", "out", "--json"))
    assert json.loads(Path("out/run.json").read_text())["settings"]["base_url"].startswith(server.url)


def test_anthropics_long_cache_is_asked_for_on_every_marker_and_costs_more(serve, run):
    costs = {}
    for ttl in ("5m", "1h"):
        server = serve("anthropic")
        costs[ttl] = scores(run(server, "--cache-ttl", ttl, "--json", out=ttl))["spending"]["cost_usd"]
        body = json.dumps(server.answered[-1].body)
        assert body.count(f'"ttl": "{ttl}"') == body.count("cache_control") == 3
    assert costs["1h"] > costs["5m"]


def test_a_stream_that_ends_early_is_asked_for_again(serve, run):
    found = scores(run(serve("anthropic", faults={2: "unfinished"}), "--json"))
    assert (found["tasks"]["blocks"]["turns"], found["spending"]["failed_requests"]) == (3, 1)


@pytest.mark.parametrize(
    ("name", "limit"), [("claude-opus-5-5", 600), ("claude-haiku-4-5", 100), ("new", 100)]
)
def test_each_claude_model_gets_its_own_image_limit(serve, run, name, limit):
    server = serve("anthropic", photographer(1))
    server.name = name
    scores(run(server, "--context-tokens", 10**7, "--resolution", 16, "--json"))
    assert rows("journal.jsonl")[1]["room"][0] == limit


def test_our_prompt_gives_the_boxes_and_the_tilt_and_the_published_one_forbids_guessing(serve, scout):
    def told(*options):
        server = serve(model=photographer(1))
        scout("run", *server.options, "--scene", "val/0", "--no-report", *options)
        return server.answered[0].system + server.answered[0].latest

    hints = "world's axes", "rough position", "12 degrees below level, so straight up is [-0.208, 0.0, 0.978]"
    ours, published = told(), told("--protocol", "published")
    assert all(hint in ours and hint not in published for hint in hints)
    assert "do not guess" in published and "do not guess" not in ours
    for predictions in Path("runs").glob("*/val_0/predictions.json"):
        assert json.loads(predictions.read_text())["scene"] is None  # Or the original's evaluator refuses it.
