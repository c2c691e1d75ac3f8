"""OpenAI's Chat Completions and Responses."""

import json
import re

from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

from tests.vlm.servers.base import KEY, Reject, Seen, only_keys, require


class _OpenAI:
    prefix, model = "/v1", "gpt-6-astra"
    too_many_images = "Exceeded maximum number of images ({1}) allowed in the request."
    too_many_tokens = (
        "This model's maximum context length is {1} tokens. Your messages resulted in {0} tokens."
    )

    extra_parameters = ()

    def also_taking(self, *parameters):
        wire = type(self)()
        wire.extra_parameters = parameters
        return wire

    def error(self, reject):
        kind = "insufficient_quota" if reject.code == "insufficient_quota" else "invalid_request_error"
        return {"error": {"message": reject.message, "type": kind, "param": None, "code": reject.code}}

    def unknown_model(self, name):
        return Reject(
            f"The model `{name}` does not exist or you do not have access to it.", 404, "model_not_found"
        )

    def begin(self, path, headers, body, route, parameters):
        if path.partition("?")[0] != f"/v1/{route}":
            raise Reject(f"Invalid URL (POST {path})", 404)
        if (key := headers.get("Authorization", "").removeprefix("Bearer ")) != KEY:
            raise Reject(f"Incorrect API key provided: {key}.", 401, "invalid_api_key")
        only_keys(body, [*parameters.__annotations__, *self.extra_parameters], "body")
        require(not body.get("stream") and body.get("tools") != [], "Unsupported stream or empty tools")
        seen = Seen(body["model"])
        for tool in body.get("tools", []):
            function = tool["function"] if route != "responses" else tool
            require(tool["type"] == "function" and re.fullmatch(r"[\w-]{1,64}", function["name"]), "Bad tool")
            require(function["parameters"]["type"] == "object", "Invalid schema for function")
            seen.tools[function["name"]] = function["parameters"]
        return seen

    def read_user(self, seen, content, text_type, image_type):
        require(content, "A user message needs content")
        for part in [{"type": text_type, "text": content}] if isinstance(content, str) else content:
            require(part["type"] in (text_type, image_type), f"Invalid value: {part['type']}")
            if part["type"] == text_type:
                seen.items.append(("text", part["text"]))
            else:
                url = part["image_url"]["url"] if image_type == "image_url" else part["image_url"]
                seen.add_image(*re.fullmatch("data:(.+?);base64,(.+)", url).groups())


def _text(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _arguments(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


class Chat(_OpenAI):
    """It has no signatures, so the call ids carry one, which checks that history is never changed."""

    provider, model = "openai-chat", "gpt-5.4"

    def read(self, path, headers, body):
        seen = self.begin(path, headers, body, "chat/completions", CompletionCreateParamsNonStreaming)
        unanswered, previous = [], None
        for message in body["messages"]:
            role = message["role"]
            require(role == "tool" or not unanswered, "'tool_calls' must be followed by tool messages")
            require(role == "tool" or role != previous, "Conversation roles must alternate")  # vLLM.
            previous = role
            if role in ("system", "developer"):
                seen.system += _text(message["content"])
            elif role == "user":
                self.read_user(seen, message["content"], "text", "image_url")
            elif role == "tool":
                require(message["tool_call_id"] in unanswered, "A tool message must answer 'tool_calls'")
                require(
                    "image_url" not in str(message["content"]), "Image URLs are only allowed for role 'user'"
                )
                unanswered.remove(message["tool_call_id"])
                seen.items.append(("result", _text(message["content"])))
            else:
                calls = message.get("tool_calls", [])
                require(calls or message.get("content"), "An assistant message needs content or tool_calls")
                for call in calls:
                    try:  # vLLM parses them for its chat template.
                        json.loads(call["function"]["arguments"])
                    except ValueError:
                        raise Reject("Unterminated string in tool call arguments") from None
                unanswered = [call["id"] for call in calls]
                signature = unanswered[0].split("_")[1] if calls else None
                seen.items.append(("reply", {"text": message.get("content"), "signature": signature}))
        require(not unanswered, "'tool_calls' must be followed by tool messages")
        return seen

    def write(self, seen, said, signature, tokens_in, cached, tokens_out):
        message = {"role": "assistant", "content": said.text or None, "refusal": None}
        if said.reasoning:
            message["reasoning"] = said.reasoning
        if said.stop == "refusal":
            message |= {"content": None, "refusal": said.text}
        if said.calls:
            message["tool_calls"] = [
                {
                    "id": f"call_{signature}_{n}",
                    "type": "function",
                    "function": {"name": name, "arguments": _arguments(a)},
                }
                for n, (name, a) in enumerate(said.calls)
            ]
        reason = "length" if said.stop == "length" else "tool_calls" if said.calls else "stop"
        usage = {
            "prompt_tokens": tokens_in,
            "completion_tokens": tokens_out,
            "total_tokens": tokens_in + tokens_out,
        }
        return {
            "id": f"chatcmpl-{signature}",
            "object": "chat.completion",
            "created": 1,
            "model": seen.model,
            "choices": [
                {"index": 0, "message": message, "finish_reason": reason, "native_finish_reason": reason}
            ],
            "provider": "Test",  # OpenRouter adds this, and the native reason.
            "usage": usage | {"prompt_tokens_details": {"cached_tokens": cached}} if tokens_in else None,
        }


class Responses(_OpenAI):
    provider = "openai"

    def read(self, path, headers, body):
        seen = self.begin(path, headers, body, "responses", ResponseCreateParamsNonStreaming)
        seen.system = body.get("instructions") or ""
        unanswered, reply, items = [], None, body["input"]
        for item, following in zip(items, [*items[1:], {}], strict=True):
            kind = item.get("role") or item["type"]
            if kind in ("reasoning", "assistant", "function_call"):
                if reply is None:
                    seen.items.append(("reply", reply := {"signature": None}))
            else:
                reply = None
            if kind == "reasoning":
                require(item.get("encrypted_content"), f"Item with id '{item['id']}' not found")
                tied = (following.get("id") or "")[:3] in ("fc_", "msg")
                require(tied, "Item of type 'reasoning' was provided without its required following item")
                reply["signature"] = item["encrypted_content"]
            elif kind == "function_call":
                require(
                    reply["signature"], "'function_call' was provided without its required 'reasoning' item"
                )
                unanswered.append(item["call_id"])
            elif kind == "function_call_output":
                require(item["call_id"] in unanswered, "No tool call found for function call output")
                unanswered.remove(item["call_id"])
                seen.items.append(("result", item["output"]))
            elif kind in ("system", "developer"):
                seen.system += _text(item["content"])
            elif kind == "user":
                require(not unanswered, "No tool output found for function call")
                self.read_user(seen, item["content"], "input_text", "input_image")
        require(not unanswered, "No tool output found for function call")
        return seen

    def write(self, seen, said, signature, tokens_in, cached, tokens_out):
        output = []
        if said.thinks:
            secret = signature if "reasoning.encrypted_content" in seen.body.get("include", []) else None
            summary = [{"type": "summary_text", "text": "Hmm."}]
            output.append(
                {
                    "type": "reasoning",
                    "id": f"rs_{signature}",
                    "summary": summary,
                    "encrypted_content": secret,
                }
            )
        if said.text:
            part = {"type": "output_text", "text": said.text, "annotations": []}
            content = [{"type": "refusal", "refusal": said.text} if said.stop == "refusal" else part]
            message = {
                "type": "message",
                "id": f"msg_{signature}",
                "role": "assistant",
                "status": "completed",
            }
            output.append(message | {"content": content})
        for n, (name, arguments) in enumerate(said.calls):
            ids = {"id": f"fc_{signature}{n}", "call_id": f"call_{signature}{n}"}
            output.append({"type": "function_call", **ids, "name": name, "arguments": _arguments(arguments)})
        cut = said.stop == "length"
        return {
            "id": f"resp_{signature}",
            "object": "response",
            "created_at": 1,
            "model": seen.model,
            "status": "incomplete" if cut else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
            "output": output,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": tokens_in,
                "input_tokens_details": {"cached_tokens": cached},
                "output_tokens": tokens_out,
                "output_tokens_details": {"reasoning_tokens": 40 * said.thinks},
                "total_tokens": tokens_in + tokens_out,
            },
        }
