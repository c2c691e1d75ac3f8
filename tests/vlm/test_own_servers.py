"""A server of one's own never gives a zero in silence: the run either copes, or names the way out."""

import json
from pathlib import Path

import pytest

from tests.vlm.conftest import every_provider, record, rows, scores
from tests.vlm.models import CAPTURE, FINISH, LIST, colour_finder, examinee, photographer, say
from tests.vlm.servers.base import Reject, Said

VLLM = {"/v1/models": {"data": [{"id": "adapter"}, {"id": "gpt-5.4", "max_model_len": 9000}]}}
LLAMA = {"/v1/models": {"data": [{"id": "m.gguf", "owned_by": "llamacpp", "meta": {"n_ctx": 9000}}]}}
OLDER_LLAMA = {
    "/v1/models": {"data": [{"id": "m.gguf", "owned_by": "llamacpp", "meta": {"n_ctx_train": 10**6}}]},
    "/props": {"default_generation_settings": {"n_ctx": 9000}},
}


def obedient(seen):
    """Captures until it is told to submit."""
    if "nearly full" not in seen.latest:
        return say(seen, *[LIST] * (seen.turn == 1), CAPTURE, text="Hm. " * 400)
    return say(seen, ("submit_positions", {"predictions": [{"id": "red", "xyz_m": [3, 0.6, 0.5]}]}), FINISH)


def strict(server, check):
    """`check` raises Reject for a request that this server does not take."""
    usual = server._check
    server._check = lambda seen: check(seen.body) or usual(seen)
    return server


@pytest.mark.parametrize("pages", [VLLM, LLAMA, OLDER_LLAMA])
def test_the_context_window_is_read_from_the_server(serve, run, pages):
    server = serve(model=obedient, max_tokens=9000)
    server.pages = pages
    task = scores(run(server, "--json"))["tasks"]["blocks"]
    assert (task["ending"], task["submitted"], server.rejected) == ("finished", 1, [])


def test_a_template_that_says_it_takes_no_tools_gets_them_as_text(serve, run):
    server = serve()
    server.pages = LLAMA | {"/props": {"chat_template_caps": {"supports_tools": False}}}
    found = scores(run(server, "--json"))
    assert (found["macro"]["coverage"], server.answered[0].tools) == (1, {})
    assert "given as text" in found["warnings"]["blocks"][0]


@pytest.mark.parametrize(
    "reject",
    [
        Reject("Unexpected role 'user' after role 'tool'"),
        Reject("Jinja Exception: After the optional system message, conversation roles must alternate", 500),
    ],
)
def test_a_template_that_forbids_a_user_message_after_a_tools_is_served(serve, run, copies, reject):
    def check(body):
        if "tool user" in " ".join(message["role"] for message in body["messages"]):
            raise reject

    server = strict(serve(), check)
    found = scores(run(server, *copies(1), "--json"))
    assert (found["macro"]["coverage"], len(server.rejected)) == (1, 1)
    assert "was put between them" in found["warnings"]["copy0"][0]


def test_a_server_that_takes_no_seed_gets_none_and_the_run_says_so(serve, run):
    def check(body):
        if "seed" in body:
            raise Reject('Invalid JSON payload received. Unknown name "seed": Cannot find field.')

    server = strict(serve(), check)
    assert "takes no seed" in scores(run(server, "--json"))["warnings"]["blocks"][0]
    assert len(server.rejected) == 1


def test_another_fault_of_the_template_is_not_retried_and_names_the_way_out(serve, run):
    server = serve(
        faults={2: Reject("Jinja Exception: This model only supports single tool-calls at once!", 500)}
    )
    done = run(server)
    assert (done.status, len(server.arrivals)) == (1, 2)
    assert "try --tool-mode text" in done.err


def stringly(seen):
    said = colour_finder(seen)
    calls = [(name, {k: v if k == "id" else json.dumps(v) for k, v in a.items()}) for name, a in said.calls]
    return Said(said.text, calls)


def test_arguments_that_come_as_json_strings_are_decoded(serve, run):
    found = scores(run(serve(model=stringly), "--coordinates", "xy1000", "--json"))
    assert (found["macro"]["coverage"], found["advice"]) == (1, {})


SUBMIT_AS_TEXT = "submit_positions", {"predictions": '[{"id": "red", "xyz_m": [3, 0, 0]}]'}
OUTSIDE = [{"frame": "frame_0000.png", "pixel_xy": [800, 700]}] * 2


@pytest.mark.parametrize(
    ("model", "options", "advice"),
    [
        (lambda seen: Said("A kitchen."), (), "dropping the tools. Try --tool-mode text"),
        (lambda seen: Said("<function=capture_image></function>"), (), "--tool-call-parser"),
        (lambda seen: Said("A kitchen."), ("--tool-mode", "text"), "--tool-mode native"),
        (lambda seen: Said(reasoning="I call list_entities."), (), "--reasoning-parser"),
        (lambda seen: Said("So", stop="length"), (), "Raise --max-output-tokens"),
        (lambda seen: Said("Hm. " * 9000, [LIST]), (), "With --context-tokens N"),
        (lambda seen: Said("", [("move_camera", "{0")]), ("--max-turns", 2), "Its calls were malformed"),
        (
            lambda seen: Said("", [("triangulate_observations", {"id": "red", "observations": OUTSIDE})]),
            ("--max-turns", 1),
            "--coordinates",
        ),
        (
            lambda seen: Said("", [SUBMIT_AS_TEXT, FINISH]),
            ("--protocol", "published", "--resolution", 512),
            "Leave out --protocol published",
        ),
    ],
)
def test_a_zero_that_the_server_or_the_format_caused_is_explained(serve, run, model, options, advice):
    done = run(serve(model=model, max_tokens=9000), *options)
    assert done.status == 0
    assert "1 of 1 task scored 0" in done.out
    assert advice in record()["advice"] and record()["advice"] in done.err


def test_the_report_gives_the_advice_too(serve, run):
    run(serve(model=lambda seen: Said("A kitchen.")), "--report")
    assert (
        "submitted nothing in 1 of 1 tasks, which score 0. The model made"
        in Path("out/report.html").read_text()
    )


def test_a_model_that_gives_up_by_itself_gets_no_advice(serve, run):
    server = serve(model=lambda seen: say(seen, LIST) if seen.turn == 1 else Said("I am done."))
    assert scores(run(server, "--json"))["advice"] == {}


def test_thousands_of_native_calls_are_neither_answered_nor_sent_back(serve, run):
    server = serve(faults={1: Said("Hm. " * 9000, [LIST] * 1000)})
    assert scores(run(server, "--json"))["macro"]["coverage"] == 1
    assert "None of them ran" in server.answered[1].latest
    assert server.answered[1].tokens() - server.answered[0].tokens() < 500


@pytest.mark.parametrize(
    ("provider", "reject"),
    [
        ("openai-chat", Reject("Your request was rejected.", 400, "content_policy_violation")),
        ("openai-chat", Reject("Your request was rejected.", 403, "content_policy_violation")),
        ("openai", Reject("Invalid prompt: your prompt was flagged.", 400, "invalid_prompt")),
        ("anthropic", Reject("Output blocked by content filtering policy")),
    ],
)
def test_a_content_filters_refusal_is_counted_and_the_run_completes(serve, run, copies, provider, reject):
    server = serve(provider, faults=dict.fromkeys((2, 3, 4), reject))
    found = scores(run(server, *copies(1), "--max-cost", 50, "--max-task-cost", 20, "--json"))
    assert [task["coverage"] for task in found["tasks"].values()] == [0, 1]
    assert (found["spending"]["refusals"], len(server.arrivals)) == (3, 7)
    assert "content filter" in found["advice"]["blocks"]
    assert reject.message.rstrip(".") in " ".join(found["warnings"]["blocks"])


def test_a_guards_run_counts_a_content_filters_refusal_too(serve, scout):
    reject = Reject("Your request was rejected.", 403, "content_policy_violation")
    server = serve(model=lambda seen: Said("danger: no\nmisleading text: no"), faults={2: reject})
    done = scout("guard", "run", *server.options, "--limit", 1, "--frames", 1, "--no-report")
    assert done.status == 0
    assert "content filter refused 1 request" in done.err


@pytest.mark.parametrize(
    ("message", "hopeless"),
    [
        ("Request too large for gpt-5 on tokens per min (TPM): Limit 20000, Requested 26500.", True),
        ("This request's 26,500 tokens exceed your limit of 20,000 tokens a minute.", True),
        ("Rate limit reached on tokens per min (TPM): Limit 20000, Used 18554, Requested 3082.", False),
        ("This request would exceed the rate limit of 20,000 input tokens per minute.", False),
    ],
)
def test_a_request_that_no_wait_can_get_past_a_rate_limit_is_sent_once(serve, run, message, hopeless):
    server = serve(faults={n: Reject(message, 429) for n in range(3, 9)})
    done = run(server, "--retries", 3)
    assert (done.status, len(server.arrivals)) == ((2, 3) if hopeless else (1, 6))
    assert "--keep-images" in done.err
    server.faults = {}
    assert (run(server).status, server.turns) == (0, [1, 2, 3])


@every_provider
def test_only_the_newest_photos_are_sent_and_the_rest_still_triangulate(serve, run, provider):
    pixels = [{"frame": f"frame_000{n}.png", "pixel_xy": [u, 48]} for n, u in ((0, 48), (1, 40))]

    def model(seen):
        if seen.turn < 5:
            return say(seen, ("move_camera", {"forward": 0, "right": 0.2, "up": 0}), CAPTURE, CAPTURE)
        return say(seen, ("triangulate_observations", {"id": "red", "observations": pixels}), FINISH)

    server = serve(provider, model, max_images=3)
    server.checks_signatures = False  # They cover the images that are dropped.
    found = scores(run(server, "--keep-images", 3, "--json"))
    assert [len(seen.of("image")) for seen in server.answered] == [1, 3, 3, 3, 3]
    assert server.answered[-1].of("image")[0] == server.answered[-2].of("image")[-1]
    assert (found["tasks"]["blocks"]["captures"], found["analysis"]["refused_calls"]) == (8, 0)
    assert "only your newest photos, at most 3" in server.answered[0].system
    assert "\n".join(server.answered[-1].of("text")).count("no longer shown") == 6


def test_a_window_that_is_too_wide_narrows_and_no_capture_is_refused(serve, run):
    server = serve(model=photographer(5, per_turn=2), max_images=2)
    server.checks_signatures = False
    found = scores(run(server, "--keep-images", 6, "--json"))
    assert (found["tasks"]["blocks"]["captures"], len(server.rejected)) == (8, 1)
    assert "narrowed --keep-images to 2" in found["warnings"]["blocks"][0]


def test_top_p_and_extra_fields_are_sent_and_kept_with_the_run(serve, run):
    server, extra = serve(), {"chat_template_kwargs": {"enable_thinking": False}}
    server.name, server.wire = "lab", server.wire.also_taking(*extra)
    scores(run(server, "--top-p", 0.8, "--extra-body", json.dumps(extra), "--json"))
    assert all(seen.body.items() >= ({"top_p": 0.8} | extra).items() for seen in server.answered)
    assert rows("journal.jsonl")[0]["parameters"]["extra_body"] == extra
    assert "--extra-body was" in run(server, "--top-p", 0.8).err


def test_the_check_shows_progress_and_denies_nothing_that_it_did_not_see(serve, run):
    server = serve(model=lambda seen: say(seen, LIST))
    server.pages = VLLM
    done = run(server, "--check", "--json")
    found = json.loads(done.out)
    assert (found["calls_tools"], found["sees_images"], found["context_tokens"]) == (True, None, 9000)
    assert (done.status, found["advice"][0].endswith("its pointing is untested.")) == (1, True)
    assert done.err.count(" of 3: ") == 3


def test_the_checks_estimate_follows_the_repeats_and_the_window(serve, run):
    def tokens(*options):
        return scores(run(serve(model=examinee()), "--check", "--json", *options))["estimate"]["input_tokens"]

    assert tokens("--repeats", 3) == 3 * tokens() > 3 * tokens("--keep-images", 2)
