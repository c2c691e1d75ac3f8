"""Strict stand-ins for the providers, on loopback. They follow the API references and the SDKs' types."""

from tests.vlm.servers.anthropic import Anthropic
from tests.vlm.servers.gemini import Gemini
from tests.vlm.servers.openai import Chat, Responses

WIRES = {wire.provider: wire for wire in (Responses(), Chat(), Anthropic(), Gemini())}
