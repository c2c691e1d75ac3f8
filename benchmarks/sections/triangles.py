"""What ten times the triangles cost: the same homes and poses, subdivided."""

from benchmarks.contestants.renderer import Case
from benchmarks.rounds import interleave
from benchmarks.settings import Json, Settings
from benchmarks.views import workloads
from benchmarks.worker import Worker


def run(settings: Settings) -> Json:
    every = workloads(settings)
    plain = every["rooms"] | every["flats"]
    views = {"plain": plain, "finer": {source._replace(finer=True): poses for source, poses in plain.items()}}
    samples = {}
    with Worker("scout:Scout", views) as worker:
        for size_px in settings.sizes_px:
            entries = {name: (worker, Case(name, size_px)) for name in views}
            samples[str(size_px)] = interleave(entries, settings.rounds, settings.sample_s)
    return {
        "plain_triangles": {one.reference: one.load().triangle_count for one in plain},
        "samples": samples,
    }
