"""OpenAI's image edits, and generateContent for Gemini's image models."""

import base64

from openai.types.image_edit_params import ImageEditParamsNonStreaming

from tests.vlm.servers.base import require
from tests.vlm.servers.gemini import Gemini
from tests.vlm.servers.openai import _OpenAI

DRAWN_TOKENS = 1120


def _encoded(data):
    return base64.b64encode(data).decode()


class Edits(_OpenAI):
    provider, model = "openai", "gpt-image-2"

    def read(self, path, headers, form):
        require(headers["Content-Type"].startswith("multipart/form-data"), "Expected a form")
        files = form.pop("image[]", None) or form.pop("image", [])
        require(files and "image" not in form, "Missing required parameter: 'image'.")
        require(all(len(values) == 1 for values in form.values()), "Duplicate parameter")
        fields = {name: values[0][1].decode() for name, values in form.items()}
        seen = self.begin(path, headers, fields, "images/edits", ImageEditParamsNonStreaming)
        require(0 < len(fields.get("prompt", "")) <= 32_000, "Invalid 'prompt'")
        require("response_format" not in fields, "Unknown parameter: 'response_format'.")
        require(fields.get("quality", "auto") in ("auto", "low", "medium", "high"), "Invalid 'quality'")
        for media_type, data in files:
            require(media_type in ("image/png", "image/jpeg", "image/webp"), "Unsupported mimetype")
            seen.add_image(media_type, _encoded(data))
        seen.items.append(("text", fields["prompt"]))
        return seen

    def write(self, seen, said, signature, tokens_in, cached, tokens_out):
        pictures = 300 * len(seen.of("image"))
        usage = {
            "input_tokens": tokens_in,
            "input_tokens_details": {"image_tokens": pictures, "text_tokens": tokens_in - pictures},
            "output_tokens": DRAWN_TOKENS,
            "total_tokens": tokens_in + DRAWN_TOKENS,
        }
        return {"created": 1, "data": [{"b64_json": _encoded(said.image)}], "usage": usage}


class GeminiImages(Gemini):
    """Like the real one, it sends a draft among its thoughts as well."""

    model = "gemini-3-pro-image"

    def read(self, path, headers, body):
        seen = super().read(path, headers, body)
        require("IMAGE" in body["generationConfig"].get("responseModalities", ()), "No image was asked for")
        require(not seen.tools, "Function calling is not enabled for this model")
        return seen

    def write(self, seen, said, signature, tokens_in, cached, tokens_out):
        reply = super().write(seen, said, signature, tokens_in, cached, tokens_out)
        if said.image:
            draft = {"inlineData": {"mimeType": "image/png", "data": _encoded(b"draft")}, "thought": True}
            image = {"inlineData": {"mimeType": "image/png", "data": _encoded(said.image)}}
            reply["candidates"][0]["content"].setdefault("parts", []).extend([image, draft])
            usage = reply["usageMetadata"]
            usage["candidatesTokenCount"] += DRAWN_TOKENS
            usage["totalTokenCount"] += DRAWN_TOKENS
            usage["candidatesTokensDetails"] = [{"modality": "IMAGE", "tokenCount": DRAWN_TOKENS}]
        return reply


IMAGE_WIRES = {wire.provider: wire for wire in (Edits(), GeminiImages())}
