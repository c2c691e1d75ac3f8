"""The table of operators. A function's annotations give its inputs' types, and its keywords' ranges."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, create_model

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Operator(NamedTuple):
    function: Callable[..., Any]
    inputs: dict[str, str]
    output: str
    parameters: type[BaseModel]

    def described(self) -> str:
        """One line, for the planner."""
        inputs = ", ".join(f"{name}: {kind}" for name, kind in self.inputs.items())
        parameters = [
            f"{name} {'|'.join(schema.get('enum', [])) or schema['type']}"
            + (f" = {schema['default']}" if "default" in schema else "")
            for name, schema in self.parameters.model_json_schema()["properties"].items()
        ]
        purpose = (self.function.__doc__ or "").partition("\n")[0]
        also = f" Params: {', '.join(parameters)}." if parameters else ""
        return f"{self.function.__name__}({inputs}) -> {self.output}. {purpose}{also}"


OPERATORS: dict[str, Operator] = {}


def operator(function: _Function) -> _Function:
    """Frozen protocols name operators, so a released one keeps its name and its behaviour."""
    hints, inputs = get_type_hints(function, include_extras=True), {}
    keywords: dict[str, Any] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY:
            keywords[name] = hints[name], ... if parameter.default is parameter.empty else parameter.default
        else:
            inputs[name] = hints[name].__metadata__[0]
    config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)
    parameters = create_model(function.__name__, __config__=config, **keywords)
    OPERATORS[function.__name__] = Operator(function, inputs, hints["return"].__metadata__[0], parameters)
    return function
