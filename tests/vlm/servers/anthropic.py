"""Anthropic's Messages API."""

import json

from tests.vlm.servers.base import KEY, Reject, Seen, only_keys, require

_PARAMETERS = (
    *("model", "messages", "max_tokens", "system", "tools", "tool_choice", "thinking", "output_config"),
    *("stream", "stop_sequences", "metadata", "cache_control"),
)
_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}
_DELTAS = {
    "thinking": ("thinking", "thinking_delta", "thinking"),
    "text": ("text", "text_delta", "text"),
    "tool_use": ("input", "input_json_delta", "partial_json"),
}


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


class Anthropic:
    provider, prefix, model = "anthropic", "", "claude-opus-5-5"
    too_many_images = "Too much media: 0 document pages + {0} images > {1}"
    too_many_tokens = "prompt is too long: {0} tokens > {1} maximum"

    def error(self, reject):
        kind = _ERROR_TYPES.get(reject.status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": reject.message}}

    def unknown_model(self, name):
        return Reject(f"model: {name}", 404)

    def read(self, path, headers, body):
        if path.partition("?")[0] != "/v1/messages":
            raise Reject("Not found", 404)
        if headers.get("x-api-key") != KEY and headers.get("Authorization") != f"Bearer {KEY}":
            raise Reject("invalid x-api-key", 401)
        require(headers.get("anthropic-version"), "anthropic-version: header is required")
        only_keys(body, _PARAMETERS, "body")
        require("max_tokens" in body, "max_tokens: Field required")
        require(body.get("stream"), "This stand-in only streams")
        budget = body.get("thinking", {}).get("budget_tokens", 0)
        require(budget < body["max_tokens"], "`max_tokens` must be greater than `thinking.budget_tokens`")
        require(json.dumps(body).count('"cache_control"') <= 4, "A maximum of 4 blocks with cache_control")

        seen = Seen(body["model"], "".join(block["text"] for block in _blocks(body.get("system", []))))
        seen.tools = {tool["name"]: tool["input_schema"] for tool in body.get("tools", [])}
        seen.cached = (
            "cache_control" in body or "cache_control" in _blocks(body["messages"][-1]["content"])[-1]
        )
        require(body["messages"][-1]["role"] == "user", "The conversation must end with a user message")
        if len(body["messages"]) > 2:  # A marker finds a cached prefix up to 20 blocks before it.
            previous, *added = (_blocks(message["content"]) for message in body["messages"][-3:])
            seen.cache_reaches = "cache_control" in previous[-1] or sum(map(len, added)) < 20
        unanswered = []
        for message in body["messages"]:
            blocks = _blocks(message["content"])
            require(blocks, "all messages must have non-empty content")
            require(all(b["text"].strip() for b in blocks if b["type"] == "text"), "text must be non-empty")
            if message["role"] == "user":
                self._read_user(seen, blocks, unanswered)
                unanswered = []
                continue
            uses = [block for block in blocks if block["type"] == "tool_use"]
            require(not uses or blocks[0]["type"] == "thinking", "Expected `thinking`, but found `tool_use`")
            require(blocks[-1]["type"] != "thinking", "The final block of a message cannot be `thinking`")
            require(all(isinstance(use["input"], dict) for use in uses), "Input should be a valid dictionary")
            unanswered = [use["id"] for use in uses]
            seen.items.append(("reply", {"signature": blocks[0].get("signature")}))
        return seen

    def _read_user(self, seen, blocks, unanswered):
        leading = [block.get("tool_use_id") for block in blocks[: len(unanswered)]]
        require(
            set(leading) == set(unanswered), "`tool_use` ids without `tool_result` blocks immediately after"
        )
        for block in blocks:
            if block["type"] == "tool_result":
                require(
                    block["tool_use_id"] in unanswered, "unexpected `tool_use_id` in `tool_result` blocks"
                )
                seen.items.append(("result", "".join(part["text"] for part in _blocks(block["content"]))))
            elif block["type"] == "image":
                seen.add_image(block["source"]["media_type"], block["source"]["data"])
            else:
                seen.items.append(("text", block["text"]))

    def write(self, seen, said, signature, tokens_in, cached, tokens_out):
        content = [{"type": "thinking", "thinking": "Hmm.", "signature": signature}] * said.thinks
        content += [{"type": "text", "text": said.text}] * bool(said.text)
        for n, (name, arguments) in enumerate(said.calls):
            # Its arguments are always an object: a call that was cut off comes with an empty one.
            given = arguments if isinstance(arguments, dict) else {}
            content.append({"type": "tool_use", "id": f"toolu_{signature}{n}", "name": name, "input": given})
        reasons = {
            "length": "max_tokens",
            "refusal": "refusal",
            "end": "tool_use" if said.calls else "end_turn",
        }
        written = tokens_in - cached if seen.cached else 0
        return {
            "id": f"msg_{signature}",
            "type": "message",
            "role": "assistant",
            "model": seen.model,
            "content": content,
            "stop_reason": reasons[said.stop],
            "stop_sequence": None,
            "usage": {
                "input_tokens": tokens_in - cached - written,  # Here it leaves out what the cache handled.
                "cache_read_input_tokens": cached,
                "cache_creation_input_tokens": written,
                "output_tokens": tokens_out,
            },
        }

    def events(self, message):
        """The message as a stream. Text and arguments come in two pieces each."""
        usage = message["usage"]
        opening = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 0}}
        events = [{"type": "message_start", "message": message | opening}, {"type": "ping"}]
        for index, block in enumerate(message["content"]):
            key, kind, field = _DELTAS[block["type"]]
            whole = json.dumps(block[key]) if key == "input" else block[key]
            deltas = [{"type": kind, field: piece} for piece in (whole[:3], whole[3:])]
            empty = block | {key: {} if key == "input" else ""}
            if key == "thinking":
                deltas.append({"type": "signature_delta", "signature": block["signature"]})
                empty["signature"] = ""
            events.append({"type": "content_block_start", "index": index, "content_block": empty})
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        delta = {"stop_reason": message["stop_reason"], "stop_sequence": None}
        closing = {
            "type": "message_delta",
            "delta": delta,
            "usage": {"output_tokens": usage["output_tokens"]},
        }
        return [*events, closing, {"type": "message_stop"}]
