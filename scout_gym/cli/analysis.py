"""Printing why a run scored what it did."""

from typing import Any

from scout_gym.cli.output import print_table, say


def print_analysis(analysis: dict[str, Any], privileged: bool | None) -> None:
    def shown(key: str, form: str) -> str:
        return "" if analysis[key] is None else format(analysis[key], form)

    tasks = len(analysis["tasks"])
    tools = [(name, f"{count:,}") for name, count in analysis["tool_counts"].items() if count]
    figures = [
        ("refused calls", shown("refused_calls", ",")),
        ("captures", shown("captures", ",")),
        ("submissions backed by a triangulation", shown("backed_share", ".1%")),
        ("triangulations with a caution", shown("caution_share", ".1%")),
        ("median centre error (m)", shown("median_centre_error_m", ".3f")),
        ("root mean square centre error (m)", shown("rms_centre_error_m", ".3f")),
    ]
    outcomes = [
        ("tasks that succeeded", shown("successful_tasks", "d")),
        ("tasks left incomplete", shown("incomplete_tasks", "d")),
        ("  with over ten turns left", shown("stopped_early_tasks", "d")),
        ("tasks with rays that agree on a wrong point", shown("confident_error_tasks", "d")),
    ]
    print()
    print_table([f"trajectories{_mark(privileged)}", f"all {tasks}"], tools, figures, outcomes)


def print_causes(causes: dict[str, Any], privileged: bool | None) -> None:
    from scout_gym.runs.diagnosis.causes import CAUSES

    if causes["totals"]:
        rows = [
            (CAUSES[key], row["targets"], f"{row['iou_lost']:.3f}") for key, row in causes["totals"].items()
        ]
        print()
        print_table([f"cause{_mark(privileged)}", "targets", "IoU lost"], rows)


def say_not_replayed(reasons: dict[str, str]) -> None:
    if reasons:
        name, reason = next(iter(reasons.items()))
        more = f" and {len(reasons) - 1} more" if len(reasons) > 1 else ""
        say(f"Not replayed, so without causes or frames: {name}{more}. {reason}")


def _mark(privileged: bool | None) -> str:
    return " (privileged)" if privileged else ""
