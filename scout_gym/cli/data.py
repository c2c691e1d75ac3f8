"""`scout data`."""

from contextlib import closing
from pathlib import Path

import typer

from scout_gym.cli.output import INCOMPLETE, RESUME, counted, plain, say, some_of
from scout_gym.cli.progress import Progress
from scout_gym.errors import SceneError

app = typer.Typer(no_args_is_help=True, help="Fetch the published scenes.")


@app.command()
def download() -> None:
    """Fetch paper80 into your cache, and check it. The same command resumes a download that stopped.

    XDG_CACHE_HOME moves the cache, and HF_ENDPOINT names a mirror of the hub.
    """
    from scout_gym.scenes.paper import download as hub
    from scout_gym.scenes.paper.index import DATA_SET, cache_folder

    folder = cache_folder()
    say(f"Fetching {DATA_SET} into {folder}")
    try:
        hub.fetch(folder, hub.TERMS)
        say("The scenes are AI2-THOR's and ReplicaCAD's, and keep their makers' licences. Some copies of")
        say("ReplicaCAD are under CC BY-NC 4.0, which forbids commercial use. The data set's own terms:")
        for line in hub.licences(folder) or ["It has no card and no licence file."]:
            say(f"  {line}")
        hub.fetch(folder, hub.SCENES)
        if damaged := hub.discard_damaged(folder):
            raise hub.DownloadFailed(f"These did not have their published hashes: {some_of(damaged)}.")
        whole = _check(folder)
    except (hub.DownloadFailed, SceneError, KeyboardInterrupt) as cause:
        say(f"The download is not complete. {str(cause) or 'It was interrupted.'} {RESUME}")
        raise typer.Exit(INCOMPLETE) from None
    print(plain(folder))
    if not whole:
        raise typer.Exit(INCOMPLETE)


def _check(folder: Path) -> bool:
    """Returns whether every task loads."""
    from scout_gym.scenes.paper.download import checked_tasks
    from scout_gym.scenes.paper.index import task_names

    tasks = []
    with closing(Progress("tasks checked")) as progress:
        progress.start(0, len(task_names(folder)))
        for task in checked_tasks(folder):
            tasks.append(task)
            for warning in task.warnings:
                say(f"Warning: {warning}")
            progress.advance(task.name, fault=f"does not load: {task.error}" * bool(task.error))
    matching = sum(task.has_truth for task in tasks)
    say(f"The boxes of {matching} of {counted(len(tasks), 'task')} match the published ground truth.")
    if unchecked := [task.name for task in tasks if not task.has_truth and not task.error]:
        say(f"These load, but have no ground truth to check against: {some_of(unchecked)}.")
    if whole := not any(task.error for task in tasks):
        say("Try: scout run --scene paper80")
    return whole
