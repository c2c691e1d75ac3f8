"""The Gemini API's generateContent."""

import base64
import re

from tests.vlm.servers.base import KEY, Reject, Seen, only_keys, require

_PARAMETERS = ("contents", "tools", "toolConfig", "safetySettings", "systemInstruction", "generationConfig")
_STATUSES = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE"}


def _field(value, name):
    """The API takes each field in camel case or with underscores."""
    return value.get(name, value.get(re.sub("[A-Z]", lambda upper: "_" + upper[0].lower(), name)))


class Gemini:
    provider, prefix, model = "google", "", "gemini-3-pro-preview"
    too_many_images = "The request has too many images: {0}. The limit is {1}."
    too_many_tokens = "The input token count ({0}) exceeds the maximum number of tokens allowed ({1})."

    def error(self, reject):
        error = {
            "code": reject.status,
            "message": reject.message,
            "status": _STATUSES.get(reject.status, "INTERNAL"),
        }
        if wait_s := reject.headers.pop("Retry-After", None):  # It sends no such header.
            error["details"] = [
                {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{wait_s}s"}
            ]
        return {"error": error}

    def unknown_model(self, name):
        return Reject(f"models/{name} is not found for API version v1beta", 404)

    def read(self, path, headers, body):
        if not (route := re.fullmatch("/v1beta/models/(.+):generateContent", path)):
            raise Reject("Not found", 404)
        require(headers.get("x-goog-api-key") == KEY, "API key not valid. Please pass a valid API key.")
        only_keys(body, _PARAMETERS, "body")
        seen = Seen(
            route[1], "".join(part["text"] for part in body.get("systemInstruction", {}).get("parts", []))
        )
        for tool in body.get("tools", []):
            for function in _field(tool, "functionDeclarations"):
                require("additionalProperties" not in function.get("parameters", {}), "Unknown name")
                seen.tools[function["name"]] = (
                    _field(function, "parametersJsonSchema") or function["parameters"]
                )
        unanswered = []
        for content in body["contents"]:
            require(content.get("parts"), "contents.parts must not be empty")
            parts = content["parts"]
            answers = [answer for part in parts if (answer := _field(part, "functionResponse"))]
            require(
                [answer["name"] for answer in answers] == unanswered,
                "The number of function response parts must equal the number of function call parts",
            )
            calls = [part for part in parts if _field(part, "functionCall")]
            unanswered = [_field(part, "functionCall")["name"] for part in calls]
            if content["role"] == "model":
                signed = _field((calls or parts[-1:])[0], "thoughtSignature")
                require(signed or not calls, "Function call is missing a thought_signature")
                seen.items.append(
                    ("reply", {"signature": signed and base64.urlsafe_b64decode(signed).decode()})
                )
                continue
            for part in parts:
                if answer := _field(part, "functionResponse"):
                    require(
                        isinstance(answer["response"], dict), "function_response.response must be an object"
                    )
                    seen.items.append(("result", *answer["response"].values()))
                elif blob := _field(part, "inlineData"):
                    seen.add_image(_field(blob, "mimeType"), blob["data"])
                else:
                    require(
                        part.get("text"), "Unable to submit request because it must have a text parameter"
                    )
                    seen.items.append(("text", part["text"]))
        require(not unanswered, "A function call turn must be followed by a function response turn")
        return seen

    def write(self, seen, said, signature, tokens_in, cached, tokens_out):
        reason = {"length": "MAX_TOKENS", "refusal": "SAFETY", "end": "STOP"}[said.stop]
        parts = [{"text": said.text}] * bool(said.text and said.stop != "refusal")
        parts += [{"functionCall": {"name": name, "args": arguments}} for name, arguments in said.calls]
        if any(isinstance(arguments, str) for _, arguments in said.calls):
            reason, parts = "MALFORMED_FUNCTION_CALL", []
        if parts:
            signed = parts[-len(said.calls) if said.calls else -1]
            signed["thoughtSignature"] = base64.b64encode(signature.encode()).decode()
        thoughts = 40 * said.thinks
        return {
            "candidates": [
                {"content": {"role": "model"} | ({"parts": parts} if parts else {}), "finishReason": reason}
            ],
            "modelVersion": seen.model,
            "responseId": signature,
            "usageMetadata": {
                "promptTokenCount": tokens_in,
                "cachedContentTokenCount": cached,
                "candidatesTokenCount": tokens_out - thoughts,  # Here it leaves out the thoughts.
                "thoughtsTokenCount": thoughts,
                "totalTokenCount": tokens_in + tokens_out,
            },
        }
