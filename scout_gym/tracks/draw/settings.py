"""The settings of a benchmark's file and of its rows, and the checks that name a mistake in one."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from scout_gym.errors import ScoutError

SCHEMA = "provise.benchmark.v1"
PROTOCOL_METRIC_SETTINGS = ("distance_threshold", "success_dfd", "success_precision", "unit")
"""The keys of `protocol_config` that belong to the metric."""


def _no_boolean(value: Any) -> Any:
    if isinstance(value, bool):  # YAML reads `yes` as one, and Python would take it for 1.
        raise ValueError("it must be a number")
    return value


_Amount = Annotated[float, BeforeValidator(_no_boolean), Field(ge=0, allow_inf_nan=False)]
_Share = Annotated[_Amount, Field(le=1)]
_Names = Annotated[list[str], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


class Lenient(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class MetricConfig(BaseModel):
    """Every key that some metric takes. The defaults are the metrics' own."""

    threshold: _Amount | None = None
    distance_threshold: _Amount | None = None
    success_dfd: _Amount | None = None
    success_precision: _Share | None = None
    aggregation: Literal["any", "mean"] | None = None
    correct_threshold: _Share | None = None
    correct_smape_percent: _Amount | None = None
    correct_relative_error: _Amount | None = None
    tolerance: _Amount | None = None
    epsilon: _Amount | None = None
    score_scale: _Amount | None = None
    threshold_degrees: _Amount | None = None
    delta: Annotated[_Amount, Field(ge=1)] | None = None
    unit: str | None = None
    ground_truth_unit: str | None = None
    unit_field: str | None = None


class InputConfig(Lenient):
    mode: Literal["single", "metadata_images", "file_names_same_dir"] | None = None
    media_roles: _Names = []
    media_labels: _Names = []


class TaskConfig(Lenient):
    """A task in `benchmark.yaml`."""

    protocol: str | None = None
    prompt: str | None = None
    prompt_variant: str | None = None
    protocol_config: dict[str, Any] | None = None
    metric: str | None = None
    metric_config: dict[str, Any] | None = None
    input: InputConfig | None = None
    formal_evaluation: bool = True
    task_field: str = "task"
    task_value: str | None = None
    # These say how ProVisE's own protocol was made.
    protocol_origin: Any = None
    parser_output_kind: Any = None


class BenchmarkConfig(Lenient):
    schema_version: str = SCHEMA
    benchmark: str | None = None
    name: str | None = None
    data_file: str = "data.jsonl"
    benchmark_root: str | None = None
    tasks: dict[str, TaskConfig | None] | None = None
    protocol_build: Any = None


def checked_metric_config(given: Mapping[str, Any]) -> dict[str, Any]:
    """Its known keys, with their values in their own types. Raises ScoutError with a phrase."""
    try:
        return MetricConfig.model_validate(given).model_dump(exclude_none=True)
    except ValidationError as cause:
        raise ScoutError(f"metric_config.{fault_in(cause)}") from None


def fault_in(cause: ValidationError) -> str:
    fault: Any = cause.errors()[0]
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] == "missing":
        return f"{place} is missing"
    why = fault["msg"].removeprefix("Value error, ")
    return f"{place} is wrong ({why})" if place else "it must be an object, with named fields"
