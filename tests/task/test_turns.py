from scout_gym import Episode, ToolCall
from scout_gym.task.turns import Turns
from tests.support import cube, scene_of

LOOK = [ToolCall("capture_image")]


def turns(max_turns=100):
    return Turns(Episode(scene_of(cube("a", (2, 0, 0))), 16), max_turns)


def test_reminders_come_at_ten_and_three_turns_left_and_then_the_budget_ends():
    game = turns()
    notices = {turn: notice for turn in range(1, 101) if (notice := game.take(LOOK).notice)}
    assert {used: notice.split()[0] for used, notice in notices.items()} == {90: "10", 97: "3"}
    assert game.ending == "out_of_turns"
    assert game.take(LOOK).results[0].refused
    assert (game.used, len(game.episode.frames)) == (100, 101)


def test_three_replies_in_a_row_without_a_call_end_the_episode():
    game = turns()
    for calls in ([], [], LOOK, [], []):
        assert bool(game.take(calls).notice) == (not calls)
        assert game.ending is None
    game.take([])
    assert game.ending == "no_calls"


def test_a_turn_of_too_many_calls_runs_none():
    game = turns()
    assert all("256" in result.data["error"] for result in game.take(LOOK * 257).results)
    assert not any(result.refused for result in game.take(LOOK * 256).results)
    assert len(game.episode.frames) == 257
