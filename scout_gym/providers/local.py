"""`hf:NAME`: a transformers model in this process. It is given its tools in plain text."""

import io
import sys
import threading
from typing import Any

import PIL.Image
import torch
import transformers

from scout_gym.errors import ScoutError
from scout_gym.providers.endpoint import Endpoint
from scout_gym.providers.failures import Rejected, TooLarge
from scout_gym.providers.messages import NO_REPLY, Abilities, Reply, Request, Usage, UserMessage

DEFAULT_MAX_OUTPUT_TOKENS = 512


class LocalBackend:
    """Answers one request at a time, greedily unless it is given a temperature or a top-p."""

    def __init__(self, endpoint: Endpoint, processor: Any, model: Any) -> None:
        self._name, self._processor, self._model = endpoint.name, processor, model
        self._lock = threading.Lock()
        self._context_tokens = getattr(model.config.get_text_config(), "max_position_embeddings", None)
        sampling = {"temperature": endpoint.temperature, "top_p": endpoint.top_p}
        sampling = {} if endpoint.temperature == 0 else {key: n for key, n in sampling.items() if n}
        self.parameters: dict[str, Any] = {
            "max_new_tokens": endpoint.max_output_tokens or DEFAULT_MAX_OUTPUT_TOKENS,
            "do_sample": bool(sampling),
            **sampling,
        }
        if getattr(processor.image_processor, "do_image_splitting", False):
            # SmolVLM would enlarge a frame into 17 tiles, and fill its context with six of them.
            processor.image_processor.do_image_splitting = False

    @classmethod
    def load(cls, endpoint: Endpoint) -> "LocalBackend":
        """From a folder or the Hugging Face hub. Neither the model's own code nor a pickle is run."""
        name = endpoint.name
        if not sys.stderr.isatty():
            transformers.logging.disable_progress_bar()
        try:
            processor = transformers.AutoProcessor.from_pretrained(name, trust_remote_code=False)
            model = transformers.AutoModelForImageTextToText.from_pretrained(
                name,
                trust_remote_code=False,
                use_safetensors=True,
                dtype="auto" if torch.cuda.is_available() else torch.float32,  # CPUs are slow in 16 bits.
            )
        except (OSError, ValueError) as cause:
            raise ScoutError(
                f"{name!r} could not be loaded as a vision-language model: {str(cause).splitlines()[0]} "
                "Give hf: a name on the Hugging Face hub, or a folder."
            ) from None
        if not getattr(processor, "chat_template", None) or not hasattr(processor, "image_processor"):
            raise ScoutError(f"{name!r} has no chat template for images. Choose an instruction-tuned VLM.")
        return cls(endpoint, processor, model.to("cuda" if torch.cuda.is_available() else "cpu").eval())

    def abilities(self) -> Abilities:
        return Abilities(self._context_tokens, takes_tools=False)

    def send(self, request: Request) -> Reply:
        with self._lock, torch.inference_mode():
            if request.seed is not None:
                torch.manual_seed(request.seed)
            try:
                return self._generate(request)
            except torch.OutOfMemoryError:
                raise Rejected("The GPU ran out of memory. Try --max-images or --context-tokens.") from None

    def _generate(self, request: Request) -> Reply:
        inputs = self._processor.apply_chat_template(
            self._chat(request),
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        ).to(self._model.device, dtype=self._model.dtype)
        prompt_tokens, most = inputs["input_ids"].shape[1], self.parameters["max_new_tokens"]
        if self._context_tokens:
            most = min(most, self._context_tokens - prompt_tokens)
        if most < 1:
            raise TooLarge(
                f"{prompt_tokens} tokens fill the model's context of {self._context_tokens}.", "tokens"
            )
        tokens = self._model.generate(**inputs, **self.parameters | {"max_new_tokens": most})[
            0, prompt_tokens:
        ]
        return Reply(
            text=self._processor.decode(tokens, skip_special_tokens=True).strip(),
            stop="length" if len(tokens) >= most else "end",
            usage=Usage(input_tokens=prompt_tokens, output_tokens=len(tokens)),
            model=self._name,
        )

    def _chat(self, request: Request) -> list[dict[str, Any]]:
        chat = [{"role": "system", "content": [self._text(request.system)]}] if request.system else []
        for message in request.messages:
            if isinstance(message, UserMessage):
                content = [
                    self._text(part)
                    if isinstance(part, str)
                    else {"type": "image", "image": PIL.Image.open(io.BytesIO(part.data))}
                    for part in message.content
                ]
                chat.append({"role": "user", "content": content})
            else:
                chat.append({"role": "assistant", "content": [self._text(message.text or NO_REPLY)]})
        return chat

    def _text(self, text: str) -> dict[str, Any]:
        """A model that spells out its own image token would leave the processor a picture short."""
        token = str(getattr(self._processor, "image_token", None) or "<image>")
        return {"type": "text", "text": text.replace(token, "[image]")}

    def close(self) -> None:
        del self._model
