"""The vector env: a second thread, ten times the envs, and memory."""

from benchmarks.contestants.vector import Case
from benchmarks.rounds import interleave
from benchmarks.settings import Json, Settings
from benchmarks.worker import Worker

THREADED_ENVS, FEW_ENVS, MEMORY_ENVS = 16, 8, 64


def run(settings: Settings) -> Json:
    steps, many = settings.walk_steps, 10 * FEW_ENVS
    threads = {str(count): Case(THREADED_ENVS, THREADED_ENVS, count, steps // 4) for count in (1, 2)}
    envs = {str(count): Case(many, count, 1, steps // 10) for count in (FEW_ENVS, many)}
    results: Json = {"threaded_envs": THREADED_ENVS}
    with Worker("vector:Vector") as worker:
        worker.call("sample", Case(MEMORY_ENVS, MEMORY_ENVS, 2, steps // 10), 0)
        results["memory"] = {"envs": MEMORY_ENVS, **worker.call("memory")}
        for name, cases in {"threads": threads, "envs": envs}.items():
            entries = {label: (worker, case) for label, case in cases.items()}
            interleave(entries, 1, 0)  # Warms up.
            # Wall time on two cores is noisier than CPU time on one.
            rounds = settings.rounds * (4 if name == "threads" else 1)
            results[name] = interleave(entries, rounds, settings.sample_s)
    return results
