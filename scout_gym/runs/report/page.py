"""The page's shell: a heading, links, and sections in order. It knows nothing of what they show."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from scout_gym._version import __version__

_PACKAGE = "scout_gym.runs.report"


@dataclass(frozen=True)
class Section:
    """`html` is escaped unless it is `Markup`. `css` and `js` are trusted, and must hold no user's text."""

    id: str
    title: str
    html: str
    css: str = ""
    js: str = ""


def static(*names: str, package: str = _PACKAGE) -> str:
    return "\n".join((files(package) / "static" / name).read_text("utf-8") for name in names)


def fragment(template: str, /, package: str = _PACKAGE, **values: Any) -> Markup:
    """From `package`'s own `templates` folder, or else from ours."""
    return Markup(_templates(package).get_template(template).render(values))


def render_page(title: str, subtitle: str, sections: Sequence[Section]) -> bytes:
    """The page's policy lets its own script run, and nothing else run or load."""
    css = "\n".join(dict.fromkeys([static("page.css"), *(section.css for section in sections)]))
    js = "\n".join(dict.fromkeys([static("page.js"), *(section.js for section in sections)]))
    js_hash = base64.b64encode(hashlib.sha256(js.encode()).digest()).decode()
    code = {"css": Markup(css), "js": Markup(js), "js_hash": Markup(js_hash)}
    page = fragment(
        "page.html", title=title, subtitle=subtitle, sections=sections, version=__version__, **code
    )
    return page.encode(errors="backslashreplace")


@cache
def _templates(package: str) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package), jinja2.PackageLoader(_PACKAGE)]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["shown"] = lambda value, form=".3f": (
        "\N{EN DASH}" if value is None else format(value, form)
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates
