"""Writing questions out as a benchmark in ProVisE's form, with the prompts for drawing them elsewhere."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import yaml

from scout_gym._files import check_empty, write_atomic
from scout_gym.errors import ScoutError
from scout_gym.tracks.draw.benchmark import MANIFEST, Benchmark
from scout_gym.tracks.draw.frozen import FROZEN, freeze, read_frozen
from scout_gym.tracks.draw.images import BadImage, png
from scout_gym.tracks.draw.question import Question, file_stem
from scout_gym.tracks.draw.rows import ROW_SCHEMA
from scout_gym.tracks.draw.settings import SCHEMA
from scout_gym.tracks.folder import Json
from scout_gym.world.arrays import Array

PROMPTS, PROMPTS_VERSION = "prompts.jsonl", 1


def export(benchmark: Benchmark, questions: Sequence[Question], out: Path) -> None:
    """`benchmark.yaml` is written last, so that a folder which has it is whole."""
    check_empty(out)
    rows = [_row(benchmark, question, out) for question in questions]
    prompts = [
        {
            "format_version": PROMPTS_VERSION,
            "id": question.id,
            "prompt": protocol.prompt(question),
            "images": [file["path"] for file in row["input"]["media"]],
            "save_as": f"{file_stem(question.id)}.png",
        }
        for question, row in zip(questions, rows, strict=True)
        if (protocol := benchmark.protocols.get(question.task))
    ]
    for name, lines in (("data.jsonl", rows), (PROMPTS, prompts)):
        write_atomic(out / name, "".join(json.dumps(line) + "\n" for line in lines).encode())
    built = read_frozen(benchmark.frozen_file) if benchmark.frozen_file else {}
    if built := {
        task: each for task, each in built.items() if each.protocol == benchmark.protocols.get(task)
    }:
        freeze(out / FROZEN, built)
    asked = {question.task for question in questions} - set(built)
    tasks = {task: protocol.entry() for task, protocol in benchmark.protocols.items() if task in asked}
    manifest = {"schema_version": SCHEMA, "benchmark": benchmark.name, "data_file": "data.jsonl"}
    text = yaml.safe_dump(manifest | {"benchmark_root": ".", "tasks": tasks}, sort_keys=False)
    write_atomic(out / MANIFEST, text.encode())


def _row(benchmark: Benchmark, question: Question, out: Path) -> Json:
    def saved(image: Array, folder: str, ending: object) -> str:
        path = f"{folder}/{file_stem(question.id)}-{ending}.png"
        (out / folder).mkdir(parents=True, exist_ok=True)
        (out / path).write_bytes(png(image))
        return path

    try:
        media = question.load()
    except BadImage as cause:
        raise ScoutError(f"{question.id} cannot be exported: {cause}") from None
    sources = [
        {"type": "image", "path": saved(image, "images", n), "role": "view" if n else "primary"}
        for n, image in enumerate(media.sources)
    ]
    choices: list[Json] = [choice._asdict() for choice in question.choices]
    for number, option in enumerate(media.options):
        choices[number]["media"] = {"type": "image", "path": saved(option, "options", number)}
    answer, protocol = question.answer, benchmark.protocols.get(question.task)
    named = protocol.placeholders() if protocol else []
    evaluation: Json = {"metric": question.metric, "metric_config": dict(question.metric_config)}
    if question.places:
        evaluation["coordinates"] = question.places
    if media.target is not None:
        evaluation["mask_path"] = saved(media.target.astype(np.uint8) * 255, "targets", "mask")
        answer = {"type": "evaluation_target", "metric": question.metric, "path": evaluation["mask_path"]}
    return {
        "schema_version": ROW_SCHEMA,
        "id": question.id,
        "benchmark": benchmark.name,
        "task": question.task,
        "capability": question.level,
        "input": {"type": "multi_image" if len(sources) > 1 else "image", "media": sources},
        "question": question.text,
        "choices": choices,
        "answer": answer,
        "evaluation": evaluation,
        "metadata": {"chance": question.chance} | {name: question.fields[name] for name in named},
    }
