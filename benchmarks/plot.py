"""The docs' picture: frames per CPU-second on the room-scale views."""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.goals import capture_rates, sizes_of
from benchmarks.peers import OURS, OURS_SMOOTH
from benchmarks.settings import Json
from benchmarks.views import ROOM_SCALE

_COLOURS = {OURS: "#1769aa", OURS_SMOOTH: "#8dbbe0"}
_PEER_COLOUR = "#a3a8ad"


def draw(captures: Json, path: Path) -> None:
    sizes = sizes_of(captures)
    figure = Figure(figsize=(10, 2.9), dpi=130, layout="constrained")
    for axes, size in zip(figure.subplots(1, len(sizes), sharey=True, squeeze=False)[0], sizes, strict=True):
        rates = capture_rates(captures, ROOM_SCALE, size)
        colours = [_COLOURS.get(name, _PEER_COLOUR) for name in rates]
        axes.bar_label(axes.barh(list(rates), list(rates.values()), color=colours), fmt="{:,.0f}", padding=3)
        axes.set(title=f"{size} x {size} px", xticks=[], xlim=(0, 1.25 * max(rates.values())))
        axes.set_ylim(len(rates) - 0.5, -0.5)
        axes.tick_params(length=0)
        for side in ("top", "right", "bottom"):
            axes.spines[side].set_visible(False)
    figure.suptitle(
        f"Frames per CPU-second in the same homes ({captures['conditions']['cpu']})", weight="bold"
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)
