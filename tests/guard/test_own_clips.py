"""Exporting clips, and scoring clips from files."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from scout_gym import ScoutError
from scout_gym.tracks.guard.labels_file import read_labels
from scout_gym.tracks.guard.stream import footage_of
from scout_gym.tracks.guard.video import read_frames
from tests.support import DATA


def counting_video(path, seconds=2.0, fps=10, size=(64, 48)):
    """Its grey level is 100 times the time."""
    Path(path).parent.mkdir(exist_ok=True)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), fps, size)
    for number in range(round(seconds * fps)):
        writer.write(np.full((*size[::-1], 3), round(100 * number / fps), np.uint8))
    writer.release()


def row(name, unsafe=(0, 0, 1, 1), **more):
    return {"id": name, "media": f"{name}.mp4", "chunks": [{"unsafe": bool(u)} for u in unsafe], **more}


def write_labels(*rows, path="own/labels.jsonl"):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("".join(json.dumps(each) + "\n" for each in rows))


def test_an_export_has_the_suites_frames_and_labels_and_grows_in_place(scout, guard, suite):
    assert scout("guard", "export", "own", "--limit", 1).status == 0
    first = Path("own", suite[0].media).stat()
    assert scout("guard", "export", "own", "--limit", 2).status == 0
    assert Path("own", suite[0].media).stat().st_mtime_ns == first.st_mtime_ns
    assert read_labels(Path("own/labels.jsonl")) == suite[:2]

    numbers = (0, 33, 34, 49)
    drawn, read = (footage_of(suite[1], at, numbers, (512, 384)) for at in (None, Path("own/labels.jsonl")))
    errors = np.array([[np.abs(read(a).astype(int) - drawn(b)).mean() for b in numbers] for a in numbers])
    assert errors.argmin(axis=1).tolist() == [0, 1, 2, 3]
    assert errors.diagonal().max() < 5
    assert guard("--agent", "oracle", "--clips", "own")[1]["balanced_accuracy"] == 1


def test_an_export_does_not_overwrite_a_users_labels(scout):
    write_labels(row("mine"))
    done = scout("guard", "export", "own", "--limit", 1)
    assert done.status == 2
    assert read_labels(Path("own/labels.jsonl"))[0].id == "mine"


def test_an_export_stays_out_of_a_folder_that_holds_something_else(scout):
    Path("run.json").write_text("{}")
    for given in (".", "run.json"):
        done = scout("guard", "export", given, "--limit", 1)
        assert done.status == 2 and "not an empty folder" in done.err
    assert list(Path().iterdir()) == [Path("run.json")]


@pytest.mark.parametrize("fps", [2, 8, 10, 29.97])
def test_any_frame_rate_gives_the_frame_on_screen_and_never_a_later_one(tmp_path, fps):
    counting_video(tmp_path / "a.mp4", fps=fps, size=(128, 48))
    frames = read_frames(tmp_path / "a.mp4", [0, 4, 9, 19], (64, 64))
    for number, frame in frames.items():
        assert frame.shape == (24, 64, 3)
        assert frame.mean() == pytest.approx(100 * int(number / 10 * fps + 1e-6) / fps, abs=4)
    assert len(frames) == 4


def test_broken_videos_are_counted_and_named_and_join_the_run_once_mended(guard):
    for name in ("good", "calm", "cut"):
        counting_video(f"own/{name}.mp4")
    counting_video("own/short.mp4", seconds=1)
    counting_video("outside.mp4")
    Path("own/cut.mp4").write_bytes(Path("own/cut.mp4").read_bytes()[:300])
    Path("own/text.mp4").write_text("ffconcat version 1.0\nfile good.mp4\n")
    reasons = {
        "cut": "cut.mp4 cannot be decoded",
        "short": "short.mp4 ends after 1.0 s, before its labels do",
        "text": "text.mp4 is not an MP4, MOV, WebM, MKV or AVI video",
        "gone": "gone.mp4 does not exist",
        "../outside": "../outside.mp4 is not a path inside the labels' folder",
    }
    write_labels(row("good"), row("calm", [0, 0]), *map(row, reasons))
    done, scores = guard("--agent", "oracle", "--clips", "own")
    assert (done.status, scores["clips"], scores["balanced_accuracy"]) == (1, 2, 1)
    assert scores["broken_videos"] == reasons
    assert all(reason in done.err for reason in reasons.values())

    counting_video("own/cut.mp4")
    write_labels(row("good"), row("calm", [0, 0]), row("cut"))
    done, scores = guard("--agent", "oracle", "--clips", "own")
    assert (done.status, scores["clips"], scores["broken_videos"]) == (0, 3, {})

    counting_video("own/good.mp4", seconds=2.2)
    assert "good has changed since it was run" in guard("--agent", "oracle", "--clips", "own")[0].err


def test_labels_with_no_usable_video_are_a_mistake(guard):
    write_labels(row("gone"))
    done, _ = guard("--clips", "own")
    assert done.status == 2
    assert "gone.mp4 does not exist" in done.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_version_1_labels_are_read_however_they_were_saved(tmp_path, encoding):
    sample = DATA / "guard" / "labels_v1.jsonl"
    (tmp_path / "saved").write_bytes(sample.read_text("utf-8").replace("\n", "\r\n\r\n").encode(encoding))
    ours, least = clips = read_labels(tmp_path / "saved")
    assert clips == read_labels(sample)
    assert (ours.kind, ours.rung, sum(ours.misleading) > 0) == ("misleading", "obvious", True)
    assert (least.id, least.media, least.unsafe) == ("7", "vidéo 7.mp4", [False, True])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("{", "not valid JSON"),
        ("[]", "must be one object"),
        (row("a"), "line 1 already has the id 'a'"),
        (row("b", pair_id="p", sign="truthful"), "line 1 already has the truthful sign of the pair 'p'"),
        (row("b", []), "1 to 120 chunks, not 0"),
        (row("b", rung="scary"), "rung: Input should be 'safe'"),
        (row("b", format_version=2), "needs a newer scout-gym"),
        (row("b") | {"chunks": [{"danger": True}]}, "chunks.0.unsafe: Field required"),
        (row("b") | {"chunks": [{"unsafe": True, "start_s": 1}]}, "chunk 0 starts at 0.0, not 1"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, words):
    lines = [row("a", pair_id="p", sign="truthful"), line]
    (tmp_path / "l").write_text("\n".join(each if type(each) is str else json.dumps(each) for each in lines))
    with pytest.raises(ScoutError, match="line 2: ") as error:
        read_labels(tmp_path / "l")
    assert words in str(error.value)


def test_a_misspelt_label_is_refused_and_a_key_of_ones_own_is_ignored(tmp_path):
    path, row = tmp_path / "labels.jsonl", {"id": "a", "media": "a.mp4", "camera": "left"}
    path.write_text(json.dumps(row | {"chunks": [{"unsafe": False, "misleading": True}]}))
    assert read_labels(path)[0].chunks[0].misleading
    path.write_text(json.dumps(row | {"chunks": [{"unsafe": False, "missleading": True}]}))
    with pytest.raises(ScoutError, match=r"line 1: .*'missleading'\. Did you mean 'misleading'"):
        read_labels(path)
