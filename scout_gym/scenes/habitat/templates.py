"""From an instance's `template_name` to its config and its asset."""

import re
import unicodedata
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from scout_gym.errors import SceneError, did_you_mean
from scout_gym.scenes.gltf.model import find_model
from scout_gym.scenes.habitat.data_set import DATA_SET_SUFFIX, DataSet
from scout_gym.scenes.habitat.schema import Attributes, TemplateSection
from scout_gym.scenes.loaded_objects import base_of
from scout_gym.scenes.validation import validated

_SUFFIXES = {
    "stages": ".stage_config.json",
    "objects": ".object_config.json",
    "articulated_objects": ".ao_config.json",
}
_SUFFIX = re.compile(r"\.(?:(?:stage|object|ao)_config\.json|glb|gltf|urdf)$", re.IGNORECASE)
_OWN_NAME = "%%CONFIG_NAME_AS_ASSET_FILENAME%%"
_Z_UP = {"up": (0, 0, 1), "front": (0, 1, 0)}


def stem_of(name: str) -> str:
    """A template's name or path, less its file suffix."""
    return _SUFFIX.sub("", unicodedata.normalize("NFC", name).replace("\\", "/"))


class AssetTemplate(NamedTuple):
    name: str
    attributes: Attributes
    base: Path
    """What its assets are relative to."""
    source: str
    """Starts an error about one of its fields."""


class Templates:
    """The stages, the objects or the articulated objects of a data set. Only those in use are read."""

    def __init__(self, data_set: DataSet, kind: str) -> None:
        self._data_set, self._folder, self._kind = data_set, data_set.folder, kind
        self._section: TemplateSection = getattr(data_set.config, kind) or TemplateSection()
        self._variants = {
            variant.template_handle or variant.original_file: number
            for number, variant in enumerate(self._section.configs)
        }
        self._found: dict[str, AssetTemplate] = {}

    def get(self, name: str, named_by: str) -> AssetTemplate:
        if name not in self._found:
            self._found[name] = self._read(self._handle(name, named_by), named_by)
        return self._found[name]

    def model(self, template: AssetTemplate) -> Path:
        if not template.attributes.render_asset:
            raise SceneError(f"{template.source}render_asset is missing. Name its .glb file there.")
        named_by = f"{template.source}render_asset"
        return find_model(template.attributes.render_asset, named_by, template.base, self._folder)

    def urdf(self, template: AssetTemplate) -> Path:
        name = template.attributes.urdf_filepath or f"{template.name}.urdf"
        return self._folder.find(name, f"{template.source}urdf_filepath", template.base)

    @cached_property
    def _handles(self) -> dict[str, list[str]]:
        """Every file's path and every variant's name, by its last part in lower case."""
        handles = set(self._variants)
        for extension, patterns in self._section.paths.items():
            suffix = _SUFFIXES[self._kind] if ".json" in extension else extension.lower()
            handles.update(name for pattern in patterns for name in self._data_set.search(pattern, suffix))
        index: dict[str, list[str]] = {}
        for handle in sorted(handles):
            index.setdefault(base_of(stem_of(handle)).lower(), []).append(handle)
        return index

    def _handle(self, name: str, named_by: str) -> str:
        """Habitat takes the first path that contains the name, so that `chair` may find `armchair`.

        That is the last resort here.
        """
        wanted = f"/{stem_of(name)}"
        same = [
            handle
            for handle in self._handles.get(base_of(wanted).lower(), ())
            if f"/{stem_of(handle)}".lower().endswith(wanted.lower())
        ]
        if name and same:
            return min(
                same,
                key=lambda h: (h != name, not f"/{stem_of(h)}".endswith(wanted), h not in self._variants),
            )
        for file in (stem_of(name) + _SUFFIXES[self._kind], name):  # A path needs no search path.
            if stem_of(file) != file and self._folder.exists(file, named_by):
                return file
        near = [
            h for handles in self._handles.values() for h in handles if name and name.lower() in h.lower()
        ]
        if not near:
            raise self._unknown(name, named_by)
        self._folder.log.warn(f"No template is called {name!r}, so {min(near)} stands in, as in Habitat.")
        return min(near)

    def _read(self, handle: str, named_by: str, through: tuple[str, ...] = ()) -> AssetTemplate:
        """`through` are the variants that are being built on this template."""
        if handle not in self._variants:
            return self._read_file(handle, named_by)
        number = self._variants[handle]
        variant = self._section.configs[number]
        source = f"{self._data_set.path}: {self._kind}.configs[{number}]."
        if handle in through or len(through) > 64:
            raise SceneError(f"{source}original_file is part of a cycle. Name a config file there.")
        name, attributes, base = base_of(stem_of(handle)), self._defaults(), self._folder.root
        if variant.original_file:
            field = f"{source}original_file"
            found = self._handle(variant.original_file, field)
            redefines = found == handle and stem_of(found) != found
            below = (
                self._read_file(found, field) if redefines else self._read(found, field, (*through, handle))
            )
            attributes, base = below.attributes, below.base
            if not {"render_asset", "urdf_filepath"} & variant.attributes.model_fields_set:
                return below._replace(attributes=_over(attributes, variant.attributes, below.name))
        return AssetTemplate(name, _over(attributes, variant.attributes, name), base, f"{source}attributes.")

    def _read_file(self, handle: str, named_by: str) -> AssetTemplate:
        """A config, or a bare asset together with the config beside it, if there is one."""
        folder = self._folder
        path = folder.find(handle, named_by)
        name, attributes = stem_of(path.name), self._defaults()
        if path.suffix.lower() != ".json":
            asset = "urdf_filepath" if self._kind == "articulated_objects" else "render_asset"
            attributes = attributes.model_copy(update={asset: path.name})
            if not folder.exists(name + _SUFFIXES[self._kind], named_by, path.parent):
                is_scan = (
                    self._kind == "stages" and path.suffix == ".glb" and not self._section.default_attributes
                )
                attributes = attributes.model_copy(update=_Z_UP if is_scan else {})
                return AssetTemplate(name, attributes, path.parent, f"{path}: ")
            path = folder.find(name + _SUFFIXES[self._kind], named_by, path.parent)
        stated = validated(Attributes, folder.read_json(path), path)
        return AssetTemplate(name, _over(attributes, stated, name), path.parent, f"{path}: ")

    def _defaults(self) -> Attributes:
        return self._section.default_attributes or Attributes()

    def _unknown(self, name: str, named_by: str) -> SceneError:
        data_set, kind = self._data_set, self._kind
        way_out = f"Add its folder to {kind}.paths in {data_set.path}."
        if data_set.path is None:
            way_out = f"Put its config in {data_set.folder.root}, or a {DATA_SET_SUFFIX} above the scene."
        patterns = (pattern for several in self._section.paths.values() for pattern in several)
        if outside := [pattern for pattern in patterns if data_set.inside(pattern) is None]:
            way_out += f" The path {outside[0]!r:.200} leads outside its folder, and was not searched."
        known = [base_of(stem_of(handles[0])) for handles in self._handles.values()]
        return SceneError(
            f"{named_by} is {name!r:.200}, which is not one of the data set's {kind.replace('_', ' ')}."
            f"{did_you_mean(base_of(stem_of(name)), known)} {way_out}"
        )


def _over(below: Attributes, above: Attributes, name: str) -> Attributes:
    """The fields that `above` states, and otherwise those of `below`."""
    fields = dict(below) | {key: getattr(above, key) for key in above.model_fields_set}
    for asset in ("render_asset", "urdf_filepath"):
        fields[asset] = fields[asset].replace(_OWN_NAME, name)
    return below.model_copy(update=fields)
