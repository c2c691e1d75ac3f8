"""`scout export` of a model's run."""

from pathlib import Path

import pytest

from scout_gym.integrations.trl import read_chats
from tests.vlm.models import colour_finder
from tests.vlm.servers.base import Said


def texts(message):
    return [part["text"] for part in message["content"] if part["type"] == "text"]


@pytest.mark.parametrize("tool_mode", ["native", "text"])
def test_the_models_own_words_are_kept_and_its_calls_are_not_written_twice(serve, run, scout, tool_mode):
    run(serve(faults={1: Said("Let me think.")}), "--tool-mode", tool_mode)
    assert scout("export", "out", "-o", "chats").status == 0
    replies = [message for message in read_chats("chats")[0]["messages"] if "tool_calls" in message]
    assert list(map(texts, replies)) == [["Let me think.\n\nNext."], ["Next."], ["Done."]]


def test_a_chat_with_calls_as_text_is_what_a_run_in_text_mode_sends(serve, run, scout):
    run(serve(), out="native")
    assert scout("export", "native", "-o", "chats", "--tool-mode", "text", "--max-turns", 100).status == 0
    (chat,), server = read_chats("chats"), serve(model=colour_finder)
    run(server, "--tool-mode", "text")
    sent = server.answered[-1]
    by_role = {
        role: [t for m in chat["messages"] if m["role"] == role for t in texts(m)]
        for role in ("system", "user", "assistant")
    }
    assert (by_role["system"], by_role["user"], chat["tools"]) == ([sent.system], sent.of("text"), [])
    assert by_role["assistant"][:2] == [reply["text"] for reply in sent.of("reply")]
    assert len(list(Path("chats").rglob("*.jpg"))) == len(sent.of("image"))
