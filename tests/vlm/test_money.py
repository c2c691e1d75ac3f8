"""Tokens, dollars and caps, checked against what the servers billed."""

import json
import threading

import pytest

from tests.vlm.conftest import every_provider, record, rows, scores
from tests.vlm.models import colour_finder, examinee, photographer
from tests.vlm.servers.base import Reject, Said


def bill(server, fresh=10, cached=10, out=50):
    return sum((n - hit) * fresh + hit * cached + written * out for n, hit, written in server.billed) / 1e6


@every_provider
def test_turns_tasks_and_the_run_add_up_to_the_servers_bill(serve, run, copies, provider):
    server = serve(provider)
    spending = scores(run(server, *copies(1), "--price", "10,50,1", "--json"))["spending"]
    assert spending["cost_usd"] == pytest.approx(bill(server, cached=1))
    assert spending["usage"]["cache_read_tokens"] == sum(usage[1] for usage in server.billed) > 0
    turns = [row["reply"]["cost_usd"] for row in rows("agent_trace.jsonl") if "reply" in row]
    assert sum(turns) == pytest.approx(spending["tasks"]["blocks"]["cost_usd"])
    assert sum(turns) == pytest.approx(spending["cost_usd"] / 2)


def test_caching_is_on_by_default_and_cuts_the_list_price(serve, run):
    server = serve("anthropic", photographer(12))
    cached = scores(run(server, "--json"))["spending"]
    plain = scores(run(server, "--no-cache", "--json", out="plain"))["spending"]
    assert plain["usage"]["cache_read_tokens"] == plain["usage"]["cache_write_tokens"] == 0
    assert 0 < cached["cost_usd"] < plain["cost_usd"] / 2


def test_a_turn_of_many_photos_still_hits_anthropics_cache(serve, run):
    server = serve("anthropic", lambda seen: photographer(5, per_turn=12 * (seen.turn % 2))(seen))
    scores(run(server, "--json"))
    assert [cached for _, cached, _ in server.billed[1:]] == [total for total, _, _ in server.billed[:-1]]


def test_an_unknown_price_is_not_zero_and_allows_no_cap(serve, run):
    server = serve()
    server.name = "my-fine-tune"
    for cap in ("--max-cost", "--max-task-cost"):
        done = run(server, cap, 5)
        assert (done.status, server.arrivals) == (2, [])
        assert "--price IN,OUT" in done.err
    assert "at an unknown cost" in run(server).out
    assert record()["spending"]["cost_usd"] is None


def test_a_cap_cannot_be_kept_without_token_counts(serve, run):
    server = serve()
    server.count_tokens = lambda seen: 0
    done = run(server, "--max-cost", 5)
    assert (done.status, server.turns) == (2, [1])
    assert "no token counts" in done.err
    assert run(server).status == 0
    assert server.turns == [1, 2, 3]


@pytest.mark.parametrize("workers", [1, 4])
def test_the_cap_holds_across_workers_and_resumes_and_a_raised_one_goes_on(serve, run, copies, workers):
    server = serve(model=photographer(5))
    options = *copies(3), "--workers", workers, "--price", "10,50"
    for cap_usd in (0.1, 0.1, 0.3):
        done = run(server, *options, "--max-cost", cap_usd)
        assert done.status == 1
        assert "Raise --max-cost" in done.err
        assert cap_usd - 0.06 < bill(server) <= cap_usd
    found = scores(run(server, *options, "--max-cost", 5, "--json"))
    assert sorted(server.turns) == sorted([1, 2, 3, 4, 5] * 4)
    assert found["spending"]["cost_usd"] == pytest.approx(bill(server))


def test_lost_requests_count_towards_the_cap(serve, run):
    server = serve(faults=dict.fromkeys(range(1, 99), "cut"))
    done = run(server, "--price", "10,50", "--max-cost", 0.2, "--retries", 90)
    assert "Raise --max-cost" in done.err
    assert "may add up to $0." in done.out
    assert len(server.arrivals) < 8


def test_a_task_at_its_own_cap_is_scored_as_it_stands_and_goes_on_if_that_is_raised(serve, run):
    server = serve(model=photographer(8))
    options = "--price", "10,50", "--json", "--max-task-cost"
    assert run(server, *options, 0.001).status == 2
    for _ in range(2):
        assert scores(run(server, *options, 0.1))["tasks"]["blocks"]["ending"] == "cost_cap"
        assert 0.04 < bill(server) <= 0.1
    assert scores(run(server, *options, 2))["tasks"]["blocks"]["ending"] == "finished"
    assert server.turns == list(range(1, 9))


def test_workers_have_their_requests_in_flight_together(serve, run, copies):
    together = threading.Barrier(8, timeout=60)

    def model(seen):
        together.wait()
        return colour_finder(seen)

    assert len(scores(run(serve(model=model), *copies(7), "--workers", 8, "--json"))["tasks"]) == 8


@every_provider
@pytest.mark.parametrize("tool_mode", ["native", "text"])
def test_the_check_passes_a_good_model_in_three_requests(serve, run, provider, tool_mode, tmp_path):
    server = serve(provider, examinee())
    found = scores(run(server, "--check", "--tool-mode", tool_mode, "--resolution", 512, "--json"))
    assert (found["sees_images"], found["calls_tools"], found["points_in"]) == (True, True, "pixels")
    assert (len(server.arrivals), server.rejected) == (3, [])
    assert not list(tmp_path.rglob("run.json"))


@pytest.mark.parametrize(
    ("model", "options", "advice"),
    [
        (examinee("yx1000"), (), "Use --coordinates yx1000"),
        (examinee("xy1000"), ("--coordinates", "yx1000"), "Use --coordinates xy1000"),
        (examinee(), ("--protocol", "published"), "points in the 384 px image"),
        (examinee(blind=True), (), "did not name the colour"),
        (lambda seen: Said("Green."), (), "Try --tool-mode text"),
    ],
)
def test_the_check_says_what_is_wrong(serve, run, model, options, advice):
    done = run(serve(model=model), "--check", "--resolution", 512, *options)
    assert done.status == 1
    assert advice in done.out


def test_the_check_names_a_server_that_takes_no_images(serve, run):
    done = run(serve(faults={1: Reject("This model does not support image input")}), "--check")
    assert done.status == 2
    assert "does not support image input" in done.err


def test_the_checks_estimate_is_near_the_bill_of_the_run_that_it_assumes(serve, run, copies):
    options = *copies(1), "--max-turns", 12, "--price", "10,50,1", "--json"
    estimate = json.loads(run(serve(model=examinee()), "--check", *options).out)["estimate"]
    wordy = serve(model=lambda seen: Said("word " * 350, photographer(99)(seen).calls))
    scores(run(wordy, *options))
    assert 1 < estimate["cached_usd"] / bill(wordy, cached=1) < 1.6
    assert 1 < estimate["uncached_usd"] / bill(wordy) < 1.8
