"""`scout run --check`. It writes nothing."""

from contextlib import closing

from scout_gym.agents.vlm.advice import advice_on, why_no_calls
from scout_gym.agents.vlm.check import check_model, estimate_task
from scout_gym.errors import ScoutError
from scout_gym.providers.costs import Charge
from scout_gym.providers.failures import Misconfigured, Rejected
from scout_gym.runs.model_pool import ModelPool, SpendLimits, Watcher
from scout_gym.runs.settings import Settings
from scout_gym.runs.spending import Spending
from scout_gym.task.calls import Json
from scout_gym.world.camera import Intrinsics


def check(settings: Settings, tasks: int, limits: SpendLimits, watcher: Watcher) -> Json:
    """What `--check --json` prints. Raises ProviderError if the provider gives no answer."""
    model, turns, size = settings.vlm, settings.max_turns, Intrinsics.of(settings.resolution)
    assert model and turns
    with closing(ModelPool({"model": model}, limits, watcher)) as pool:
        client = pool.client()
        abilities = client.backend.abilities()
        briefing = model.briefing(takes_tools=abilities.takes_tools)
        native = briefing.tool_mode == "native"
        try:
            findings = check_model(client, model, briefing, size, turns, watcher.note)
        except Misconfigured as cause:
            raise ScoutError(str(cause)) from None
        except Rejected as cause:
            raise ScoutError(f"{cause}{advice_on(cause, native)}") from None

    advice = []
    if findings.sees_images is False:
        advice.append("It did not name the colour of a disc. Check that the model and server take images.")
    if not findings.calls_tools:
        advice.append(why_no_calls(findings.replies[1:], native))
    elif not findings.pointed:
        advice.append("It calls tools, but never the one that it was asked for, so its pointing is untested.")
    elif findings.points_in is None:
        advice.append("Its points fit none of the conventions, so it would triangulate the wrong places.")
    elif findings.points_in == "image pixels":
        advice.append("It points in the 384 px image, and is read in 512 px. Leave out --protocol published.")
    elif findings.points_in != model.coordinates:
        advice.append(f"It was asked for {model.coordinates}. Use --coordinates {findings.points_in}.")

    estimate = estimate_task(findings, client.price, turns, model.keep_images)
    spent = Spending.of(map(Charge.of, findings.replies))
    for_run = (
        {key: None if n is None else n * tasks for key, n in estimate._asdict().items()} if estimate else None
    )
    return {
        "model": model.model,
        "ok": not advice,
        "sees_images": findings.sees_images,
        "calls_tools": findings.calls_tools,
        "points_in": findings.points_in,
        "pointing_error_px": findings.pointing_error_px,
        "tool_mode": briefing.tool_mode,
        "context_tokens": model.context_tokens or abilities.context_tokens,
        "advice": advice,
        "replies": [reply.model_dump(include={"text", "calls"}) for reply in findings.replies],
        "cost_usd": spent.cost_usd,
        "tasks": tasks,
        "max_turns": turns,
        "estimate": for_run,
    }
