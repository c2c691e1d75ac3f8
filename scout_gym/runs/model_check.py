"""`scout run --check`. It writes nothing."""

from contextlib import closing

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
        try:
            findings = check_model(client, model, size, turns)
        except (Misconfigured, Rejected) as cause:
            tools_refused = (
                isinstance(cause, Rejected) and "tool" in str(cause) and model.tool_mode == "native"
            )
            raise ScoutError(f"{cause}{' Try --tool-mode text.' * tools_refused}") from None

    advice = []
    if not findings.sees_images:
        advice.append("It did not name the colour of a disc. Check that the model and server take images.")
    if not findings.calls_tools:
        other_mode = " Try --tool-mode text." if model.tool_mode == "native" else ""
        what = "wrote its call as text" if findings.wrote_calls_as_text else "made no usable tool call"
        advice.append(f"It {what}.{other_mode}")
    elif findings.points_in is None:
        advice.append("Its points fit none of the conventions, so it would triangulate the wrong places.")
    elif findings.points_in == "image pixels":
        advice.append("It points in the 384 px image, and is read in 512 px. Leave out --protocol published.")
    elif findings.points_in != model.coordinates:
        advice.append(f"It was asked for {model.coordinates}. Use --coordinates {findings.points_in}.")

    estimate = estimate_task(findings, client.price, turns)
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
        "advice": advice,
        "replies": [reply.model_dump(include={"text", "calls"}) for reply in findings.replies],
        "cost_usd": spent.cost_usd,
        "tasks": tasks,
        "max_turns": turns,
        "estimate": for_run,
    }
