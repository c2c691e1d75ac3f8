import ast
import inspect
import re
from importlib import import_module
from pkgutil import resolve_name

from scripts import api_reference
from tests.released.surface import NAMES

ENTRIES = list(api_reference.entries())


def test_the_page_is_current():
    stored = api_reference.PAGE.read_text(encoding="utf-8")
    assert stored == api_reference.page(), "Run: python -m scripts.api_reference"


def test_every_public_name_is_on_it():
    paths = [f"scout_gym{module}:{name}" for module, names in NAMES.items() for name in names]
    for module in ("scout_gym", *(f"scout_gym.{m}" for m in ("explorers", "mapping", "sb3", "wrappers"))):
        paths += [f"{module}:{name}" for name in import_module(module).__all__]
    missing = {path.partition(":")[2] for path in paths if not inspect.ismodule(resolve_name(path))}
    missing -= {name for _, name, _ in ENTRIES}
    # These are entry points, which `gymnasium.make` and the shell call.
    assert missing == {"main", "make_explore_env", "make_explore_vector_env", "make_scout_vector_env"}


def test_each_has_a_docstring_that_names_its_parameters_if_they_are_many():
    unexplained = {}
    for _, name, value in ENTRIES:
        if value is None:
            continue
        text = ast.get_docstring(api_reference.definition(value))
        assert text, name
        names = (
            [re.match(r"\w*", each)[0] for each in api_reference.parameters(value)] if callable(value) else []
        )
        if len(names) > 4 and not hasattr(value, "_fields"):  # Those have a docstring for each field.
            unexplained[name] = [each for each in names if not re.search(rf"\b{each}\b", text)]
    del unexplained["spatial_scout"]  # It takes the options of `scout run`.
    assert {name: missing for name, missing in unexplained.items() if missing} == {}
