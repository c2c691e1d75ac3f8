"""`--agent FILE.zip`: a stable-baselines3 model, played in the env that it was trained on.

The file names that env in the note on its action space (`envs/keywords.py`), which is read as plain JSON.
Loading the policy unpickles the file, so that happens only in a worker.
"""

import inspect
import json
import sys
import zipfile
import zlib
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import gymnasium
from pydantic import BaseModel, ValidationError

from scout_gym._files import field_at
from scout_gym.envs.keywords import NOTE, NOTE_VERSION
from scout_gym.envs.observations import Observation
from scout_gym.envs.scout import PLAY, RUN_SETTINGS
from scout_gym.errors import ScoutError
from scout_gym.task.access import tools_for
from scout_gym.task.calls import ToolResult
from scout_gym.task.turns import Turns

SCENE_ENVS = ("SpatialScout-v0", "SpatialScoutExplore-v0", "SpatialScoutExplore-v1")
GUARD_ENV = "SpatialScoutGuard-v0"
_MAX_DATA_BYTES = 2**30
_NAME_THE_ENV = (
    "To name it, load the model, set model.action_space = gymnasium.make(ENV_ID, **KEYWORDS).action_space, "
    "and save it again."
)


class _EnvNote(BaseModel):
    id: str
    keywords: dict[str, Any]
    settings: dict[str, Any]
    unknown: list[str]


class SavedModel:
    """Raises ScoutError for a file that is no model of one of `env_ids`."""

    def __init__(self, path: Path, env_ids: tuple[str, ...]) -> None:
        self.path, data = path, _read_data(path)
        self.note = note = _read_note(path, field_at(data, "action_space", NOTE))
        self.had_normalizer = data.get("_last_original_obs") is not None
        """Whether it was trained under `VecNormalize`, whose statistics are not in the file."""
        if note.id not in env_ids:
            way_out = {GUARD_ENV: "Use scout guard run."} | dict.fromkeys(SCENE_ENVS, "Use scout run.")
            raise ScoutError(
                f"{path} is a model of {note.id!r:.80}. {way_out.get(note.id, 'Upgrade scout_gym.')}"
            )
        if note.unknown:
            raise ScoutError(
                f"{path} cannot say which env it was trained on, since its {note.unknown[0]} was an object "
                f"that JSON cannot hold. Give it to an ExplorerAgent of your own, or name another env. "
                f"{_NAME_THE_ENV}"
            )

    def make_env(self, **changes: Any) -> gymnasium.Env[Any, Any]:
        keywords = self.note.keywords | self.note.settings
        if "conditions" in changes:  # The keywords for single conditions would add to them.
            keywords = {key: keywords[key] for key in (*self.note.keywords, *RUN_SETTINGS) if key in keywords}
        try:
            return gymnasium.make(self.note.id, disable_env_checker=True, **keywords | changes)
        except (TypeError, ScoutError) as cause:
            raise ScoutError(f"The env of {self.path} cannot be made here. {cause}") from None

    def check_spaces(self, env: gymnasium.Env[Any, Any]) -> None:
        """The model may leave keys out, and stable-baselines3 puts an image's channels first."""
        seen: Any = self.policy.observation_space
        given: Any = env.observation_space
        if not isinstance(seen, gymnasium.spaces.Dict):
            misfits = [f"one array of shape {seen.shape}"]
        else:
            misfits = [
                f"{key} as {part.dtype} {part.shape}"
                for key, part in seen.items()
                if key not in given.spaces or not _is_alike(part, given[key])
            ]
        if self.policy.action_space != env.action_space:
            misfits.append(f"actions of {self.policy.action_space}")
        if misfits:
            raise ScoutError(
                f"{self.path} has {misfits[0]}, which {self.note.id} with its keywords does not. So it was "
                "trained under a wrapper, such as VecFrameStack or VecNormalize, which the file does not "
                "hold. Evaluate it with an agent class of your own that does the same."
            )

    def player(self, masks: Callable[[], Any] | None = None) -> Callable[[Observation], Any]:
        """The likeliest action for each observation of one episode, as `evaluate_policy` takes by default."""
        policy, state = self.policy, None
        predicts = (vars(kind)["predict"] for kind in type(policy).__mro__ if "predict" in vars(kind))
        is_masked = any("action_masks" in inspect.signature(predict).parameters for predict in predicts)

        def act(observation: Observation) -> Any:
            nonlocal state
            seen = {key: observation[key] for key in policy.observation_space.spaces}
            more = {"action_masks": masks()} if masks and is_masked else {}
            action, state = policy.predict(seen, state, deterministic=True, **more)
            return action

        return act

    @cached_property
    def policy(self) -> Any:
        """The file names no algorithm, but it does name the policy's class, which is all that acts."""
        try:
            import scout_gym.sb3  # noqa: F401  (It names the extra if that is missing.)
        except ModuleNotFoundError as cause:
            raise ScoutError(str(cause)) from None
        from stable_baselines3.common.save_util import load_from_zip_file

        if str(Path.cwd()) not in sys.path:  # The `scout` script, unlike `python`, does not search it.
            sys.path.insert(0, str(Path.cwd()))
        try:
            data: Any
            data, parameters, _ = load_from_zip_file(self.path, device="cpu")
            keywords = data["policy_kwargs"] | ({"use_sde": True} if data.get("use_sde") else {})
            policy = data["policy_class"](
                data["observation_space"], data["action_space"], _no_rate, **keywords
            )
            policy.load_state_dict(parameters["policy"])
        except Exception as cause:
            advice = " Run the command where that can be imported." * isinstance(cause, ImportError)
            raise ScoutError(
                f"{self.path} could not be loaded: {type(cause).__name__}: {cause}.{advice}"
            ) from None
        return policy


def saved_model(name: str, env_ids: tuple[str, ...] = SCENE_ENVS) -> SavedModel:
    path = Path(name).expanduser().absolute()
    if not path.is_file():
        raise ScoutError(f"The model {name} does not exist. Name the file that model.save wrote.")
    return _cached(path, path.stat().st_mtime_ns, env_ids)


@lru_cache(maxsize=1)
def _cached(path: Path, modified_ns: int, env_ids: tuple[str, ...]) -> SavedModel:
    return SavedModel(path, env_ids)


class SavedModelAgent:
    """Its env is handed the run's episode. The model sees only the env's observations."""

    model: SavedModel

    def play(self, turns: Turns, seed: int) -> None:
        episode, scene = _EpisodeInTurns(turns), turns.episode.scene
        rows = self.model.note.keywords.get("max_targets", len(scene.targets))
        if len(scene.targets) > rows and not turns.episode.conditions.open_list:
            raise ScoutError(
                f"{scene.name} has {len(scene.targets)} targets, and the model was trained with "
                f"max_targets={rows}. Add --target-count {rows}."
            )
        with self.model.make_env(conditions=turns.episode.conditions) as env:
            masks = env.get_wrapper_attr("action_masks") if self.model.note.id == SCENE_ENVS[0] else None
            act, over = self.model.player(masks), False
            observation, _ = env.reset(seed=seed, options={PLAY: episode})
            while not over:
                observation, _, over, _, _ = env.step(act(observation))
        if not turns.episode.finished:  # An env's last step pays as if it had finished.
            episode.call("finish_mapping")


def saved_model_agent(name: str) -> type[SavedModelAgent]:
    """A model that cannot play is refused now, before any task starts."""
    model = saved_model(name)
    with model.make_env() as env:
        model.check_spaces(env)
        traits = {"privileged": env.get_wrapper_attr("privileged"), "weights_file": model.path}
    traits["collisions"] = model.note.settings.get("collisions", False)
    return type(
        SavedModelAgent.__name__, (SavedModelAgent,), traits | {"model": model, "__module__": __name__}
    )


class _EpisodeInTurns:
    """An episode each of whose calls is a turn of the run, and so is counted and written to its trace."""

    def __init__(self, turns: Turns) -> None:
        self._episode, self.call = turns.episode, tools_for(turns).call

    def call_with(self, name: str, arguments: Any, queue: None) -> ToolResult:
        return self.call(name, arguments)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._episode, name)


def _read_data(path: Path) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.getinfo("data").file_size > _MAX_DATA_BYTES:
                raise ValueError("its settings would unpack to more than 1 GB")
            return dict(json.loads(archive.read("data")))
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, RuntimeError, EOFError) as cause:
        raise ScoutError(
            f"{path} is not a stable-baselines3 model ({cause}). Name the file that model.save wrote."
        ) from None


def _read_note(path: Path, note: Any) -> _EnvNote:
    if note is None:
        raise ScoutError(
            f"{path} does not say which env it was trained on. It was saved with an older scout_gym, or with "
            f"another env, or under a wrapper that changes the actions. {_NAME_THE_ENV}"
        )
    if (version := field_at(note, "format_version")) != NOTE_VERSION:
        raise ScoutError(
            f"{path} names its env in format {version!r:.20}, and this scout_gym reads {NOTE_VERSION}. "
            "Upgrade scout_gym."
        )
    try:
        return _EnvNote.model_validate(note)
    except ValidationError as cause:
        raise ScoutError(
            f"The env in {path} is damaged at {cause.errors()[0]['loc']}. {_NAME_THE_ENV}"
        ) from None


def _is_alike(seen: Any, given: Any) -> bool:
    shapes = given.shape, (given.shape[-1], *given.shape[:-1])
    return bool(seen.dtype == given.dtype and seen.shape in shapes)


def _no_rate(progress: float) -> float:
    """A policy makes an optimizer, though nothing is learned here."""
    return 0.0
