"""Proof that an agent sees only tool results: a process that has nothing else makes the same calls."""

import json

from PIL import Image

from tests.support import python

# Homes and episodes are out of reach.
_REPLAY = """
import json, sys
from pathlib import Path
import numpy as np
from PIL import Image
for name in ("scout_gym.scenes.homes", "scout_gym.scenes.references"):
    sys.modules[name] = None
exec(sys.argv[2])
from scout_gym.task.access import Tools
from scout_gym.task.calls import ToolResult
from scout_gym.task.episode import Episode
del Episode.__init__

folder = Path(sys.argv[1])
record = json.loads((folder / "results.json").read_text())
results, calls = iter(record["results"]), []

def photo(frame):
    return np.array(Image.open(folder / frame))

def play(turn):
    calls.extend([call.name, call.arguments] for call in turn)
    answers = [next(results) for _ in turn]
    return [ToolResult(data, photo(data["frame"]) if "frame" in data else None) for data in answers]

agent.run(Tools(photo("frame_0000.png"), record["start_pose"], play), 0)
print(json.dumps(calls))
"""


def assert_replays(episode, records, folder, setup):
    """`setup` is code that makes `agent`."""
    for frame, pose in episode.frames.items():
        Image.fromarray(episode.renderer.rgb(pose)).save(folder / frame, compress_level=1)
    record = {"start_pose": episode.start_pose, "results": [record.result.data for record in records]}
    (folder / "results.json").write_text(json.dumps(record))
    assert json.loads(python(_REPLAY, folder, setup)) == [[r.call.name, r.call.arguments] for r in records]
