"""What `scout run --check` prints."""

from typing import Any

from scout_gym.cli.output import counted, plain
from scout_gym.providers.costs import dollars

_ANSWERS = {True: "yes", False: "no", None: "unknown: it did not answer that question"}


def print_check(found: dict[str, Any]) -> None:
    units = found["points_in"] and f"{found['points_in']}, within {found['pointing_error_px']:.0f} px"
    window = found["context_tokens"]
    lines = [
        found["model"],
        f"  sees images   {_ANSWERS[found['sees_images']]}",
        f"  calls tools   {_ANSWERS[found['calls_tools']]} (tool mode: {found['tool_mode']})",
        f"  points in     {units or 'unknown'}",
        f"  context       {f'{window:,} tokens' if window else 'unknown; give --context-tokens'}",
        f"  this check    {len(found['replies'])} requests, at {dollars(found['cost_usd'])}",
    ]
    if estimate := found["estimate"]:
        tasks = counted(found["tasks"], "task")
        lines += [
            f"\nEstimate for {tasks} of {found['max_turns']} turns, with a photo in each:",
            f"  {estimate['input_tokens']:,} tokens in, {estimate['output_tokens']:,} out",
            "  The price is unknown. Give --price IN,OUT."
            if estimate["cached_usd"] is None
            else f"  {dollars(estimate['cached_usd'])} if the prompt cache always hits, "
            f"{dollars(estimate['uncached_usd'])} with no cache",
        ]
    else:
        lines.append("\nThe server counts no tokens, so there is no estimate.")
    if found["advice"]:
        said = [
            " ".join([reply["text"][:200], *(f"{c['name']}({c['arguments']})"[:200] for c in reply["calls"])])
            for reply in found["replies"]
        ]
        lines += ["", *found["advice"], "It replied:", *(f"  {text.strip()!r}" for text in said)]
    print(plain("\n".join(lines)))
