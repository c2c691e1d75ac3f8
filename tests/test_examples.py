import json
import re

from tests.support import ROOM, ROOT, python

SCOUT = "from scout_gym.cli import main; main()"


def test_the_colour_agent_maps_the_test_room(tmp_path):
    agent = f"{ROOT / 'examples' / 'my_agent.py'}:ColourAgent"
    options = "--scene", ROOM, "--camera-start", "0.27,-0.13,1.45,45,-12", "--json"
    scores = json.loads(python(SCOUT, "run", "--agent", agent, *options, cwd=tmp_path))["macro"]
    assert scores["coverage"] == 1
    assert scores["all_mean_iou"] > 0.6


def test_the_readmes_gym_loop_runs_and_prints_a_score():
    code = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    scene, score = python(code).split()
    assert scene.startswith("scout80/")
    assert 0 <= float(score) <= 1


def test_links_between_the_docs_lead_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], (
                    page.name,
                    anchor,
                )


def test_the_architecture_page_names_only_files_that_exist():
    paths = re.findall(r"`([\w/]+(?:\.py|/))`", (ROOT / "docs" / "architecture.md").read_text())
    assert len(paths) > 40
    assert [
        path for path in paths if not any((top / path).exists() for top in (ROOT, ROOT / "scout_gym"))
    ] == []


def test_the_batched_simulators_page_runs():
    renderer, env, _ = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / "batched.md").read_text(), re.DOTALL
    )
    shapes, score = python(renderer + env).splitlines()
    assert shapes == "(8, 64, 64, 3) (8, 64, 64) (8, 64, 64)" and 0.2 < float(score) < 0.6
