import sys
from typing import NamedTuple

import pytest

from scout_gym.cli import main


class Done(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def scout(monkeypatch, capfd, tmp_path):
    """Runs the command in this process, from an empty folder whose name has a space and an accent."""
    folder = tmp_path / "mes données"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["scout", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as end:
            main()
        return Done(end.value.code or 0, *capfd.readouterr())

    return run
