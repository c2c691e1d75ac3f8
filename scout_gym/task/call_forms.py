"""Tool calls in the forms that open models' chat templates teach, other than a JSON object with a name.

A server with the right parser hands these over as native calls. In text mode they come as they were written,
often less their special tokens. Every pattern here is bounded, so that a long reply is read in linear time.
"""

import ast
import json
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

from scout_gym.task.calls import ToolCall
from scout_gym.task.dialogue import Unreadable, json_fault
from scout_gym.task.tools import TOOL_NAMES, TOOLS
from scout_gym.world.limits import MAX_CALLS_PER_TURN

_BAR = "[|\N{FULLWIDTH VERTICAL LINE}]"
_NAME = r"([\w.-]{1,80})"
_KNOWN = f"({'|'.join(TOOL_NAMES)})"
_SPECIAL = rf"<{_BAR}[^<>]{{1,40}}>"
HEAD = re.compile(
    "|".join(
        [
            rf"""<function=["']?{_NAME}["']?>""",  # Qwen3-Coder, Qwen3.5, Seed-OSS; Llama 3.1, with JSON.
            rf"""<[^<>/\s]{{0,20}}invoke name=["']{_NAME}["']>""",  # MiniMax, DeepSeek V3.2.
            rf"\[TOOL_CALLS\]\s{{0,9}}{_NAME}",  # Mistral.
            rf"\bfunctions\.(\w{{1,80}})(?=:\d|\s{{0,9}}{_SPECIAL})",  # Kimi K2, gpt-oss.
            rf"\bcall:{_NAME}(?=\{{)",  # Gemma 4, FunctionGemma.
            rf"(?<=begin.>)(?!function){_NAME}(?=<.tool.sep.>)",  # DeepSeek V3.1.
            rf"<.tool.sep.>{_NAME}",  # DeepSeek V3.
            r"\b(\w{1,80}+)\s{0,9}(?=<arg_key>)",  # GLM.
            rf"{_KNOWN}(?=\{{)",  # Mistral, less its special tokens.
        ]
    )
)
"""Where a call begins. The one group that matches is the tool's name, and its arguments follow."""

_PARAMETER = re.compile(
    rf"""<parameter=["']?{_NAME}["']?>|<[^<>/\s]{{0,20}}parameter name=["']{_NAME}["'][^<>]{{0,40}}>"""
    rf"|<arg_key>\s{{0,9}}{_NAME}\s{{0,9}}</arg_key>\s{{0,9}}<arg_value>"
)
_BEFORE_JSON = re.compile(
    rf"(?:\s|:\d+|\[CALL_ID\]\w+|\[ARGS\]|{_SPECIAL}|```|json|commentary){{0,40}}+(?=\{{)"
)
_GEMMA_QUOTE, _BARE_KEY = re.compile(r'<\|"\|>|<escape>'), re.compile(r"([{,]\s{0,9})(\w{1,80}):")
_PYTHON_START = re.compile(rf"\[\s{{0,9}}{_KNOWN}\(")
_LONGEST_PYTHON = 100_000  # Characters. Python's parser needs a hundred times as many bytes.
_TEXT_KEYS = {key for t in TOOLS for key, of in t.parameters["properties"].items() if of["type"] == "string"}


def headed_calls(text: str) -> list[ToolCall]:
    """Calls that begin with a marker and the tool's name. One over the limit is enough to refuse them all."""
    heads = list(islice(HEAD.finditer(text), MAX_CALLS_PER_TURN + 1))
    return [ToolCall(name, _arguments(body)) for name, body in _sections(heads, text)]


def python_calls(text: str, enclosed: bool) -> list[ToolCall]:
    """`[name(key=value), ...]`, as Llama 3.2 and 4, LFM2 and Gemma 3 write. Nothing is evaluated.

    The brackets may be missing if tags or a code fence have `enclosed` the text. In prose they may not,
    since "then I call finish_mapping()" is no call.
    """
    if start := _PYTHON_START.search(text):
        text = text[start.start() : text.rfind("]") + 1]
    elif enclosed:
        text = re.sub(r"\A(tool_code|python)\n", "", text).strip()
    else:
        return []
    try:
        statements = ast.parse(text[:_LONGEST_PYTHON]).body
        values = [statement.value for statement in statements if isinstance(statement, ast.Expr)]
        nodes = [
            node for value in values for node in (value.elts if isinstance(value, ast.List) else [value])
        ]
        return [
            ToolCall(node.func.id, {str(word.arg): ast.literal_eval(word.value) for word in node.keywords})
            for node in nodes
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in TOOL_NAMES
        ]
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return [ToolCall(start[1], Unreadable(text[:500], "nor is it valid Python"))] if start else []


def _sections(marks: list[re.Match[str]], text: str) -> Iterator[tuple[str, str]]:
    """Each mark's name, and the text from its end to the next mark."""
    for mark, following in pairwise([*marks, None]):
        assert mark and mark.lastindex
        yield mark[mark.lastindex], text[mark.end() : following.start() if following else None]


def _arguments(body: str) -> Any:
    if start := _BEFORE_JSON.match(body):
        return _object(body[start.end() :])
    values = _sections(list(_PARAMETER.finditer(body)), body)
    return {key: _value(key, value.partition("</")[0].strip()) for key, value in values}


def _object(text: str) -> Any:
    """JSON; or Gemma's dialect of it, with bare keys and a token for the quotation mark."""
    decoder = json.JSONDecoder()
    try:
        if re.match(r"\{\s*\w", text):
            text = _BARE_KEY.sub(r'\1"\2":', _GEMMA_QUOTE.sub('"', text))
        return decoder.raw_decode(text)[0]
    except (ValueError, RecursionError) as cause:
        return Unreadable(text[:500], json_fault(cause))


def _value(key: str, text: str) -> Any:
    """Tags hold only text, so the tools' schemas say which values are meant as text."""
    try:
        return text if key in _TEXT_KEYS else json.loads(text)
    except (ValueError, RecursionError):
        return text
