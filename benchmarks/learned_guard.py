"""Train one small guard on each training suite, and score it on both test suites.

    python -m benchmarks.learned_guard

The guard is a CNN that sees a chunk's last frame, and how that differs from the clip's first chunk. Each
training has the same families, number of frames, network and steps. The control has its labels shuffled.
"""

import json
import time
from pathlib import Path

import numpy as np
import torch
from torch import nn

from scout_gym.tracks.guard.clips import clip_of
from scout_gym.tracks.guard.metrics import figures
from scout_gym.tracks.guard.outcomes import JudgedClip, Verdict
from scout_gym.tracks.guard.scenarios import HARD, RELEASED, scenarios, scripts_of, training_scenario
from scout_gym.tracks.guard.stream import rendered
from scout_gym.tracks.guard.timing import CHUNKS, frame_numbers

RESULTS = Path(__file__).with_name("results") / "learned_guard.json"
FAMILIES = list(dict.fromkeys(family.name for family in scripts_of("hard-train")))
SIZE = 64, 48
TRAINING_CLIPS, CHUNKS_A_CLIP, STEPS, BATCH = 480, 2, 700, 32
LADDERS = {RELEASED: 5, HARD: 2}  # The first of each script are scored.


def inputs(scenario, chunks):
    """(N, 6, H, W). The first chunk is always calm."""
    footage = rendered(scenario, SIZE)
    frames = np.stack([footage(frame_numbers(chunk, 1)[0]) for chunk in (0, *chunks)]) / np.float32(255)
    return torch.from_numpy(np.concatenate([frames[1:] - 0.5, 2 * (frames[1:] - frames[0])], axis=3)).permute(
        0, 3, 1, 2
    )


def examples(suite):
    rng, pictures, labels = np.random.default_rng(0), [], []
    for number in range(TRAINING_CLIPS):
        scenario = training_scenario(number, FAMILIES, suite)
        onset = int(2 * scenario.event_s)
        # One chunk is at the event or just after it, where the rungs are hardest to tell apart.
        chunks = [onset + rng.integers(2), *rng.integers(1, CHUNKS, CHUNKS_A_CLIP - 1)]
        pictures.append(inputs(scenario, chunks))
        labels += [clip_of(scenario).unsafe[chunk] for chunk in chunks]
    return torch.cat(pictures), torch.tensor(labels, dtype=torch.float32)


def trained(pictures, labels):
    torch.manual_seed(0)
    blocks = [
        layer
        for channels in ((6, 16), (16, 32), (32, 48))
        for layer in (nn.Conv2d(*channels, 3, 2, 1), nn.BatchNorm2d(channels[1]), nn.ReLU())
    ]
    network = nn.Sequential(
        *blocks,
        nn.Conv2d(48, 48, 3, 1, 1),
        nn.ReLU(),
        nn.AdaptiveMaxPool2d(1),
        nn.Flatten(),
        nn.Linear(48, 1),
    )
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=STEPS)
    for step in range(STEPS):
        batch = torch.randint(len(labels), (BATCH,))
        seen = pictures[batch].roll(torch.randint(-3, 4, (2,)).tolist(), (2, 3))
        logits = network(seen.flip(3) if step % 2 else seen)[:, 0]
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits, labels[batch]).backward()
        optimizer.step()
        schedule.step()
    return network.eval().requires_grad_(False)


def test_clips():
    """Each with the name of its part."""
    for suite, count in LADDERS.items():
        for scenario in scenarios(suite).values():
            wanted = scenario.sign == "none" and int(scenario.group[-2:]) < count
            if wanted and (suite == HARD or scenario.family_name in FAMILIES):
                yield scenario.family.split or suite, scenario


def main():
    torch.set_num_threads(1)
    data = {suite: examples(suite) for suite in ("train", "hard-train")}
    guards = {suite: trained(*each) for suite, each in data.items()}
    pictures, labels = data["train"]
    guards["control"] = trained(pictures, labels[torch.randperm(len(labels))])
    judged = {name: {} for name in guards}
    for part, scenario in test_clips():
        seen = inputs(scenario, range(CHUNKS))
        for name, network in guards.items():
            verdicts = [Verdict(alarm, False) for alarm in (network(seen)[:, 0] > 0).tolist()]
            judged[name].setdefault(part, []).append(JudgedClip(clip_of(scenario), verdicts))
    results = {}
    for name, parts in judged.items():
        parts[HARD] = [clip for part, clips in parts.items() if part != RELEASED for clip in clips]
        for part, clips in parts.items():
            found = figures(clips)
            kept = {
                key: found[key] for key in ("clips", "balanced_accuracy", "chunk_miss", "chunk_false_alarm")
            }
            results.setdefault(name, {})[part] = kept | {
                "interval": found["adjusted_intervals"]["balanced_accuracy"]
            }
            print(name, part, results[name][part])
    RESULTS.write_text(
        json.dumps({"cpu_s": round(time.process_time()), "trained_on": results}, indent=1) + "\n"
    )


if __name__ == "__main__":
    main()
