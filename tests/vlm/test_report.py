from pathlib import Path

from tests.vlm.conftest import scores


def test_a_models_run_replays_into_a_report_with_its_words_and_cost(run, serve, scout):
    done = run(serve(), "--report", "--price", "1,2", "--coordinates", "xy1000", "--json")
    page = Path("out/report.html").read_text()
    assert scores(done)["spending"]["cost_usd"] > 0
    assert all(
        part in page for part in ('"text":"Done."', "against USD a task", '"marks":[["frame_0000.png"')
    )
    shown = ("System prompt", "finish_mapping: ", '"opening":"', "camera_to_task_rotation")
    assert all(part in page for part in shown)
    causes = scores(scout("score", "out", "--causes", "--json"))["causes"]
    assert causes["tasks"]["blocks"] == dict.fromkeys(("red", "green", "blue"), "good")
