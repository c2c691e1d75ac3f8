"""What a reader of a model's score should know, and why a task ended with nothing submitted."""

import re
from collections.abc import Sequence
from itertools import accumulate, groupby

from scout_gym.agents.vlm.conversation import Conversation
from scout_gym.agents.vlm.settings import ModelSettings
from scout_gym.providers.failures import Rejected, TooLarge
from scout_gym.providers.messages import Reply
from scout_gym.task.dialogue import NO_MORE_PHOTOS, decoded
from scout_gym.task.parsing import calls_in_text
from scout_gym.task.turns import TOO_MANY_CALLS, CallRecord

_STALLED_TURNS = 3  # A conversation only grows, so one or two would do. The rest is a margin.
_BUDGETS = NO_MORE_PHOTOS, "You have "  # How the refusals of well-formed calls begin.

_WRITTEN = (
    "The model wrote calls as text, and they did not run. Try --tool-mode text, or start the server with a "
    "tool parser (vLLM: --enable-auto-tool-choice --tool-call-parser NAME; llama-server: --jinja)."
)
_ONLY_REASONING = (
    "The server returned the model's whole reply as reasoning. Check its reasoning parser (vLLM: "
    "--reasoning-parser; llama-server: --reasoning-format), or turn thinking off with --extra-body "
    """'{"chat_template_kwargs": {"enable_thinking": false}}'."""
)
_CUT = "The length limit cut its replies off. Raise --max-output-tokens, or the server's context."
_STALLED = (
    "Prompt tokens stopped growing, so the server may be dropping old turns. "
    "Give it a longer context (for Ollama, OLLAMA_CONTEXT_LENGTH)."
)
_SMALLER = "Try --keep-images N, or give the server a longer context."


def warnings_of(conversation: Conversation, settings: ModelSettings, native: bool) -> list[str]:
    """`native` says whether the requests held tools."""
    found = [f"Refused {count} of its captures: {why}." for why, count in conversation.withheld.items()]
    replies = [played.reply for played in conversation.played]
    if conversation.narrowest_window != settings.keep_images:
        found.append(
            f"The server's limits narrowed --keep-images to {conversation.narrowest_window} at times."
        )
    elif _has_stalled(replies):
        found.append(_STALLED)
    if cut := sum(reply.stop == "length" for reply in replies):
        found.append(f"The length limit cut off {cut} of its replies; see --max-output-tokens.")
    if refusals := sum(reply.stop == "refusal" for reply in replies):
        found.append(f"The model or its provider's filter refused {refusals} of its turns.")
    if native and any(map(_has_written_calls, replies)):
        found.append("The model wrote calls as text, and they did not run. Try --tool-mode text.")
    if settings.tool_mode == "native" and not native:
        found.append("The server says that its chat template takes no tools, so they were given as text.")
    if conversation.redrawn_differently:
        found.append("On resuming, earlier frames did not come out byte for byte as they were first sent.")
    return found + list(dict.fromkeys(note for reply in replies for note in reply.notes))


def advice_on(rejection: Rejected, native: bool) -> str:
    """A sentence with a space before it, or nothing."""
    if isinstance(rejection, TooLarge):
        return " Give the server a longer context or higher limits, or try a lower --resolution."
    if re.search("image|multimodal|mmproj", str(rejection)):
        return " Check that the model and the server take images."
    return " If the server or its chat template cannot take tool calls, try --tool-mode text." * native


def why_no_calls(replies: Sequence[Reply], native: bool) -> str:
    """For replies that had no usable call: the likeliest cause, with the option that mends it."""
    if any(reply.stop == "refusal" for reply in replies):
        return "The model or a content filter refused to answer. Try another --prompt, or another provider."
    if native and any(map(_has_written_calls, replies)):
        return _WRITTEN
    if any(reply.stop == "length" for reply in replies):
        return _CUT
    if any(reply.thinking.strip() and not reply.text.strip() for reply in replies):
        return _ONLY_REASONING
    if native:
        return "The model made no tool call, so the server may be dropping the tools. Try --tool-mode text."
    return (
        "The model wrote no call in any form that is known here. If its chat template takes tools, try "
        "--tool-mode native; otherwise it may be unable to use them. --check shows its replies."
    )


def why_nothing_submitted(
    conversation: Conversation, settings: ModelSettings, native: bool, ending: str
) -> str | None:
    """None if something was submitted, or if nothing points to the server or the format."""
    if conversation.turns.episode.submissions:
        return None
    replies = [played.reply for played in conversation.played]
    records = [record for played in conversation.played for record in played.calls]
    if ending == "context_full":
        return f"The model's context ran out. With --context-tokens N, it is warned in time. {_SMALLER}"
    if ending == "cost_cap":
        return "It reached --max-task-cost. Raise that, and the task goes on."
    if (silent := _without_calls(conversation)) and (not records or _is_servers_fault(silent, native)):
        return why_no_calls(silent, native)
    if advice := _about_refused_calls(records, settings, native):
        return advice
    if conversation.withheld:
        return f"Its captures were refused: {next(iter(conversation.withheld))}. {_SMALLER}"
    return _STALLED if _has_stalled(replies) else None


def _without_calls(conversation: Conversation) -> list[Reply]:
    return [played.reply for played in conversation.played if not played.calls]


def _is_servers_fault(replies: Sequence[Reply], native: bool) -> bool:
    """A model that has made calls, and then only talks, has stopped by itself."""
    return any(
        reply.stop != "end" or not reply.text.strip() or (native and _has_written_calls(reply))
        for reply in replies
    )


def _about_refused_calls(records: Sequence[CallRecord], settings: ModelSettings, native: bool) -> str | None:
    refused = [r for r in records if r.result.refused and not r.result.data["error"].startswith(_BUDGETS)]
    errors = [record.result.data["error"] for record in refused]
    if any(decoded(record.call) != record.call for record in refused):
        way_out = "Leave out --protocol published" if settings.protocol == "published" else "Begin a new run"
        return f"Its arguments came as JSON inside strings. {way_out}, and they are decoded."
    if TOO_MANY_CALLS in errors:
        return "Its replies ran away with calls. Try a lower --max-output-tokens, or another --temperature."
    if any("is outside" in error for error in errors):
        return "It pointed outside its frames. --check finds the --coordinates that it uses."
    if 2 * len(refused) > len(records) or any(record.call.name == "submit_positions" for record in refused):
        other = "text" if native else "native"
        return f"Its calls were malformed ({errors[-1][:200].rstrip('.')}). Try --tool-mode {other}."
    return None


def _has_written_calls(reply: Reply) -> bool:
    return not reply.calls and bool(calls_in_text(reply.text))


def _has_stalled(replies: Sequence[Reply]) -> bool:
    peaks = accumulate((reply.usage.input_tokens for reply in replies if reply.usage.input_tokens), max)
    return any(len(list(turns)) > _STALLED_TURNS for _, turns in groupby(peaks))
