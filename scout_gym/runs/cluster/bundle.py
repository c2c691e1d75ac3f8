"""A user's agent, packed for workers that cannot read the user's disk."""

import sys
from dataclasses import dataclass
from pathlib import Path

from scout_gym.agents.registry import BASELINES, agent_class, is_saved_model


@dataclass(frozen=True)
class AgentBundle:
    """`name` is `--agent`'s value. If it is a path, it is one of `files`, which are by relative path."""

    name: str
    files: dict[str, bytes]

    @classmethod
    def of(cls, name: str) -> "AgentBundle":
        """The agent's file, and the modules that importing it has loaded from its folder."""
        if name in BASELINES:
            return cls(name, {})
        if name.lower().endswith(".npz"):
            path = Path(name).expanduser()
            return cls(path.name, {path.name: path.read_bytes()})
        agent_class(name)
        if is_saved_model(name):
            path = Path(name).expanduser()
            return cls(path.name, _modules_in(Path.cwd()) | {path.name: path.read_bytes()})
        module, _, class_name = name.rpartition(":")
        if not module.endswith(".py"):
            return cls(name, _modules_in(Path.cwd()))
        path = Path(module).resolve()
        return cls(f"{path.name}:{class_name}", _modules_in(path.parent) | {path.name: path.read_bytes()})

    def unpack(self, folder: Path) -> str:
        """Returns `--agent`'s value on this machine."""
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        is_path = self.name in self.files or self.name.rpartition(":")[0] in self.files
        return f"{folder}/{self.name}" if is_path else self.name


def _modules_in(folder: Path) -> dict[str, bytes]:
    """A module counts if its name leads to it from `folder`. Those of a virtual environment there do not."""
    files = {}
    for name, module in list(sys.modules.items()):
        file, stem = getattr(module, "__dict__", {}).get("__file__"), name.replace(".", "/")
        for relative in (f"{stem}.py", f"{stem}/__init__.py"):
            if (
                isinstance(file, str)
                and Path(file) == folder / relative
                and name.split(".")[0] != "scout_gym"
            ):
                files[relative] = Path(file).read_bytes()
    return files
