"""The Numba toolkit: compiling, caching and its key."""

import importlib.util
import re
from pathlib import Path

import numba
import pytest

import scout_gym
from scout_gym import ScoutError, _jit
from scout_gym._jit import cache_key, entry_point

PACKAGE = Path(scout_gym.__file__).parent


def test_a_kernel_that_cannot_be_cached_still_compiles_and_says_so(capsys):
    double = eval("lambda n: 2 * n")  # With no source file, as with no writable folder, Numba has no cache.
    assert entry_point(numba.int64, compiles="a doubler")(double)(21) == 42
    assert "compiling a doubler for this CPU (every time, until NUMBA_CACHE_DIR" in capsys.readouterr().err


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: b"", lambda d: bytes(len(d))]
)
def test_a_damaged_cache_is_rebuilt(tmp_path, capsys, monkeypatch, suffix, damage):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "doubling.py").write_text("def double(n):\n    return 2 * n\n")
    monkeypatch.syspath_prepend(tmp_path)
    spec = importlib.util.spec_from_file_location("doubling", tmp_path / "doubling.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))

    def compiles():
        assert entry_point(numba.int64, compiles="a doubler")(module.double)(21) == 42
        return "compiling" in capsys.readouterr().err

    assert compiles() and not compiles()
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert compiles() and not compiles()


@pytest.mark.parametrize("edited", ["entry.py", "a/__init__.py", "a/near.py", "b/far.py", "b/unused.py"])
def test_the_key_covers_every_module_that_a_kernel_imports(tmp_path, edited):
    files = {
        "entry.py": "from scout_gym.a import (\n    VALUE,\n    near,\n)\n",
        "a/__init__.py": "VALUE = 1\n",
        "a/near.py": "from scout_gym.b.far import LIMIT\n",
        "b/far.py": "LIMIT = 2\n",
        "b/unused.py": "OTHER = 3\n",
    }
    keys = []
    for package in (tmp_path / "before", tmp_path / "after"):
        for name, text in files.items():
            (package / name).parent.mkdir(parents=True, exist_ok=True)
            (package / name).write_text(text + "# Edited.\n" * (name == edited and package.name == "after"))
        keys.append(cache_key(package / "entry.py", package))
    assert (keys[0] == keys[1]) == (edited == "b/unused.py")


def test_kernels_import_only_in_the_form_that_the_key_follows():
    kernels = {path: text for path in PACKAGE.rglob("*.py") if "scout_gym._jit" in (text := path.read_text())}
    other_forms = re.compile(r"^ *(from \.|import scout_gym|from scout_gym import)", re.MULTILINE)
    assert kernels and not [path.name for path, text in kernels.items() if other_forms.search(text)]


def test_a_private_name_that_numba_has_dropped_is_named(monkeypatch):
    monkeypatch.delattr("numba.core.cgutils.true_bit")
    with pytest.raises(ScoutError, match=r"has no numba\.core\.cgutils\.true_bit"):
        _jit.check_private_names()
