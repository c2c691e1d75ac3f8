"""`scout verify` for a track: each item's result is worked out again from the replies that were saved."""

from collections.abc import Callable, Mapping

from scout_gym.errors import ScoutError
from scout_gym.providers.messages import Reply
from scout_gym.runs.journal import JOURNAL
from scout_gym.runs.model_pool import Watcher
from scout_gym.runs.verify import Verification
from scout_gym.tracks.folder import Finished, Json, Paid, TrackRun, open_journal

SavedReply = Callable[[str], Reply]
"""An item's reply to one of its steps. Raises ScoutError if there is none."""


def verify_items(
    run: TrackRun, check: Callable[[str, Json, SavedReply], None], watcher: Watcher
) -> Verification:
    """`check` is given an item and its stored result, and raises ScoutError at the first difference."""
    found, entries = Verification(), open_journal(run.folder).entries
    replies: Mapping[tuple[str, str], Reply] = {
        (e.item, e.step): e.reply for e in entries if isinstance(e, Paid)
    }

    def check_item(item: str) -> None:
        def saved_reply(step: str) -> Reply:
            if (item, step) not in replies:
                raise ScoutError(f"{JOURNAL} has no reply for {step!r}.")
            return replies[item, step]

        if item not in run.results:
            raise ScoutError("It is not complete, so it has no result to check.")
        check(item, run.results[item], saved_reply)

    found.check_each(list(run.manifest.items), check_item, watcher)
    found.add_unlisted(
        {e.item for e in entries if isinstance(e, Finished) and e.result} - run.manifest.items.keys()
    )
    return found
