import runpy

import gymnasium as gym

from tests.support import ROOT


def test_the_example_scores_through_encoded_actions_alone(capsys, monkeypatch):
    example, actions = runpy.run_path(str(ROOT / "examples" / "encoded_agent.py")), []
    make = gym.make

    def note(action):
        actions.append(action)
        return action

    monkeypatch.setattr(gym, "make", lambda *a, **k: gym.wrappers.TransformAction(make(*a, **k), note, None))
    example["main"](example["Settings"](suite="train", homes=1, resolution=160, captures=60))
    assert float(capsys.readouterr().out.split()[-1]) > 0.45
    assert 100 < len(actions) <= 500
    assert all(action.dtype.kind == "i" for action in actions)
