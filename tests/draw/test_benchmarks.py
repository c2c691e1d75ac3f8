"""Users' benchmarks, and drawings that were made elsewhere."""

import json
import struct
import zlib
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from scout_gym.tracks.draw.benchmark import read_benchmark
from scout_gym.tracks.draw.images import MAX_BYTES, decode, png
from scout_gym.tracks.sampling import evenly
from tests.draw.support import dotted, outcomes, picture, results, row, write_benchmark
from tests.support import DATA
from tests.vlm.conftest import scores


def media(path):
    return {"type": "image", "media": [{"type": "image", "path": path}]}


def claimed(width, height):
    """A small PNG whose header claims this size."""
    data = png(picture(0))
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def test_provises_own_smoke_benchmark_is_read(scout, outside_cases):
    found = scores(scout("draw", "run", "--benchmark", outside_cases / "provise_smoke", "--json"))
    assert found["tasks"] == {"choice_qa": 1.0} and found["details"]["choice_qa"]["protocol"] == "label"


def test_our_questions_score_the_same_as_an_exported_benchmark_and_as_a_folder_of_images(scout):
    assert scout("draw", "export", "set", "--limit", 14).status == 0
    options = "--json", "--no-report"
    assert scores(scout("draw", "run", "--benchmark", "set", "--out", "out", *options))["overall"] == 1
    prompts = [json.loads(line) for line in Path("set/prompts.jsonl").read_text().splitlines()]
    assert {p["id"]: p["prompt"] for p in prompts} == {id: r["prompt"] for id, r in results().items()}
    assert all(
        Path("out/drawings", p["save_as"]).exists() and Path("set", p["images"][0]).exists() for p in prompts
    )
    found = scores(scout("draw", "run", "--images", "out/drawings", "--limit", 14, *options))
    assert found["overall"] == 1 and found["questions"] == 14 and not found["privileged"]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ('{"id": "q1", ', "not valid JSON"),
        ("[1, 2]", "must be an object"),
        ({key: value for key, value in row(1).items() if key != "question"}, "question is missing"),
        (row(1, id="q0"), "'q0' is also on line 1"),
        (row(1, schema_version="genbench.v2"), "schema_version is wrong"),
        (row(1, evaluation={"metric": "point_in_maks"}), "Did you mean 'point_in_mask'"),
        (row(1, evaluation={"metric": "accuracy"}, answer="A"), "reads a point, which the metric accuracy"),
        (row(1, evaluation={"metric": "accuracy"}, answer="C", choices=["x", "y"]), "must be one of A, B"),
        (row(1, answer=[100, 300, 300, 500]), "fractions from 0 to 1"),
        (row(1, input=media("../elsewhere.png")), "outside benchmark_root"),
        (row(1, evaluation={"metric": "point_in_mask", "mask_path": "images/1.png"}), "the model would see"),
    ],
)
def test_a_malformed_row_is_named_by_file_and_line(scout, bad, message):
    done = scout("draw", "run", *write_benchmark([row(0), "", bad]), "--out", "out")
    assert done.status == 2 and f"{Path('bench/data.jsonl')}, line 3: " in done.err and message in done.err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("benchmark: a\ntasks: [\n", "line 3, is not valid YAML"),
        ("tasks: {find: {protocol: piont}}", "Did you mean 'point'"),
        ("data_file: gone.jsonl", "gone.jsonl does not exist"),
        ("benchmark: a", "scout draw build"),
        ("benchmark_root: images", "Set benchmark_root"),
        ("tasks: {find: {protocol: agentic_vlm_protocol}}", "cannot draw the task 'find'"),
    ],
)
def test_a_benchmark_that_cannot_be_run_says_why(scout, text, message):
    options = write_benchmark()
    Path("bench/benchmark.yaml").write_text(text)
    done = scout("draw", "run", *options)
    assert done.status == 2 and message in done.err


def test_files_as_windows_saves_them_work_like_clean_ones(scout):
    rows = [row(0, id="Café/1", input=media("images\\0.png")), row(1, id="café/1"), row(2, id=7)]
    options = write_benchmark([json.dumps(r, ensure_ascii=False) for r in rows], "agentic_point_marker")
    for name, encoding in (("data.jsonl", "utf-8-sig"), ("benchmark.yaml", "utf-16")):
        path = Path("bench", name)
        path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert scores(scout("draw", "run", *options, "--out", "out", "--json"))["overall"] == 1
    assert len({path.name.lower() for path in Path("out/drawings").iterdir()}) == 3


def test_any_line_ends_are_read_and_an_array_is_named_once(scout):
    options = write_benchmark(protocol="Point")
    rows, data = [row(0, question="Find\u2028it."), row(1)], Path("bench/data.jsonl")
    data.write_bytes("\r".join(json.dumps(r, ensure_ascii=False) for r in rows).encode())
    assert [question.text for question in read_benchmark(data.parent).questions] == [
        r["question"] for r in rows
    ]
    data.write_text(json.dumps(rows, indent=1))
    done = scout("draw", "run", *options)
    assert done.status == 2 and "is a JSON array" in done.err and done.err.count("\n") == 1


def test_corrupt_huge_and_missing_images_are_counted_failures(scout):
    options = write_benchmark([row(0, id=f"q{n}") for n in range(7)] + [row(1, id="q7")])
    Path("bench/images/1.png").write_bytes(b"not an image")
    Path("made").mkdir()
    good = png(dotted(picture(0)))
    for number, data in enumerate(
        [good, good[:300], b"", claimed(9000, 9000), claimed(60_000, 60_000), good]
    ):
        Path(f"made/q{number}.PNG").write_bytes(data)
    with Path("made/q5.PNG").open("ab") as file:
        file.truncate(MAX_BYTES + 1)
    done = scout("draw", "run", *options, "--images", "made", "--out", "out", "--json")
    assert scores(done)["overall"] == 1 / 8
    assert outcomes() == ["correct", *["generation"] * 6, "input"]
    for words in (
        "q1.PNG is corrupt",
        "q3.PNG is over the limit of 40",
        "q4.PNG is over",
        "50 MB",
        "no image for q6",
    ):
        assert words in done.err

    Path("made/q2.PNG").write_bytes(good)
    assert (
        "q2 has changed since it was run"
        in scout("draw", "run", *options, "--images", "made", "--out", "out").err
    )
    assert scores(scout("draw", "run", *options, "--images", "made", "--json"))["overall"] == 2 / 8


def test_rotated_transparent_and_sixteen_bit_images_are_read_as_they_look(tmp_path):
    def again(image, **options):
        image.save(tmp_path / "a.png", **options)
        return decode((tmp_path / "a.png").read_bytes())

    exif = PIL.Image.Exif()
    exif[274] = 6
    assert (again(PIL.Image.fromarray(np.rot90(picture(0))), exif=exif) == picture(0)).all()
    assert not again(PIL.Image.new("RGBA", (20, 20), (255, 255, 255, 0))).any()
    assert (again(PIL.Image.fromarray(np.full((20, 20), 0x8000, np.uint16))) == 128).all()


def test_the_overall_score_averages_tasks_and_leaves_the_unverified_unscored(scout):
    elsewhere = [0.9, 0.9, 1, 1]
    rows = [row(0), row(1), row(2, answer=elsewhere), row(3, task="b", answer=elsewhere)]
    rows = [r | {"capability": "seeing"} for r in rows] + [
        row(4, task="c", evaluation={"metric": "unverified"})
    ]
    options = write_benchmark(rows)
    Path("bench/benchmark.yaml").write_text("tasks: {find: &p {protocol: point}, b: *p, c: *p}")
    Path("made").mkdir()
    for number in range(5):
        Path(f"made/q{number}.png").write_bytes(png(dotted(picture(number))))
    found = scores(scout("draw", "run", *options, "--images", "made", "--json"))
    assert found["tasks"] == {"find": 2 / 3, "b": 0, "c": None}
    assert found["overall"] == found["levels"]["seeing"] == 1 / 3


def test_a_limit_samples_every_kind_evenly_and_a_larger_one_keeps_them():
    items = ["a1", "a2", "a3", "a4", "b1", "c1", "c2"]
    assert evenly(items, lambda item: item[0], 3) == ["a1", "b1", "c1"]
    assert evenly(items, lambda item: item[0], 6) == ["a1", "a2", "a3", "b1", "c1", "c2"]


def test_a_run_folder_of_the_first_format_is_still_scored_and_kept_from_other_commands(scout):
    folder = DATA / "draw" / "run_v1"
    assert scores(scout("score", folder, "--json"))["tasks"] == {"find": 0.5}
    assert scout("report", folder, "-o", "r.html").status == 0
    assert "scout run" in scout("report", folder, DATA / "runs" / "v1").err
    assert "scout draw" in scout("report", DATA / "runs" / "v1", folder).err


def test_an_export_of_the_first_format_is_still_read():
    benchmark = read_benchmark(DATA / "draw" / "export_v1")
    size, affordance, navigation = benchmark.questions
    assert [protocol.name for protocol in benchmark.protocols.values()] == ["pick", "mask", "state"]
    assert (size.answer, size.places[1], size.level) == ("A", (0.5, 0.5195), "perception")
    assert (affordance.load().target.sum(), affordance.chance) == (37, 0.0386)
    assert (navigation.answer, len(navigation.load().options)) == ("D", 4)
