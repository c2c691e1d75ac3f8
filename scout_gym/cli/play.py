"""`scout play`."""

import threading
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from scout_gym.cli.options import DEFAULT_SUITE, Data, Distractors, Limit, Scale, TargetCount, Up, WithReport
from scout_gym.cli.output import INCOMPLETE, say
from scout_gym.cli.report import end_with_report
from scout_gym.cli.score import print_run
from scout_gym.errors import ScoutError, install_extra


def play(
    scene: Annotated[
        list[str] | None,
        typer.Option(
            metavar="REF",
            help="A suite, SUITE/NAME or a file; repeatable. [default: as last time, or one home]",
        ),
    ] = None,
    limit: Limit = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The run folder.")] = Path("runs/human"),
    data: Data = None,
    distractors: Distractors = False,
    target_count: TargetCount = None,
    scale: Scale = None,
    up: Up = None,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="On 127.0.0.1; 0 takes any that is free.")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
    report: WithReport = True,
) -> None:
    """Do the task yourself in a browser, and save it as a run. The same command goes on where you stopped."""
    try:
        from scout_gym.integrations.play.server import PlayServer, listen
    except ModuleNotFoundError as cause:
        raise ScoutError(f"scout play needs {cause.name}: {install_extra('play')}") from None
    from scout_gym.integrations.session import HUMAN_AGENT, open_session
    from scout_gym.runs.folder import read_manifest
    from scout_gym.runs.settings import Settings
    from scout_gym.scenes.references import expand_references

    settings = Settings(HUMAN_AGENT, distractors=distractors, target_count=target_count, scale=scale, up=up)
    stored = None if scene or limit else read_manifest(out)
    if stored and stored.settings.get("agent") == HUMAN_AGENT:
        references = [task.scene for task in stored.tasks.values()]
        settings = Settings.from_json(stored.settings) if settings == Settings(HUMAN_AGENT) else settings
    else:
        references = expand_references(
            scene or DEFAULT_SUITE, data=data, limit=limit or (None if scene else 1)
        )
    with listen(port) as listener, open_session(settings, references, out, data) as session:
        if session.attempt:
            server = PlayServer(session, listener)
            server.serve(lambda: _invite(server.url, browser))
        else:
            say("You have finished these homes. Add more with --limit or --scene, or give another --out.")
    whole = print_run(out, as_json=False)
    if report:
        end_with_report(out, data)
    say(f"The run is in {out}" if whole else f"The run in {out} is saved. The same command goes on with it.")
    if not whole:
        raise typer.Exit(INCOMPLETE)


def _invite(url: str, browser: bool) -> None:
    say(f"Play at {url} (Ctrl-C stops, and loses nothing).")
    if browser:  # With some browsers, opening waits until the window is closed.
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
