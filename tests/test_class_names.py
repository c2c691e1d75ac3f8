import ast
from collections import defaultdict

from tests.support import ROOT


def test_no_class_name_has_two_meanings():
    """A leading underscore does not make a name different."""
    files = defaultdict(list)
    for path in sorted((ROOT / "scout_gym").rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                files[node.name.lstrip("_")].append(path.relative_to(ROOT).as_posix())
    assert "Episode" in files
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}
