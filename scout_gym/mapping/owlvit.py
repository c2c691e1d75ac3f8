"""An open-vocabulary detector: OWL-ViT (Minderer et al., 2022; Apache-2.0), asked for the listed names."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from scout_gym.errors import ScoutError
from scout_gym.mapping.detection import Detection
from scout_gym.mapping.precision import has_bfloat16
from scout_gym.mapping.zero_shot.loading import explained, fetch
from scout_gym.mapping.zero_shot.perception import plain_name
from scout_gym.world.arrays import Array, Image

DEFAULT_MODEL = "google/owlvit-base-patch32"
_MEAN = np.array([122.77, 116.75, 104.09], np.float32)  # The model's own normalisation, times 255.
_DEVIATION = np.array([68.5, 66.63, 70.32], np.float32)
# Chosen by hand on `train` and `val` homes.
_SIDE_PX = 512  # It was trained at 768, which takes 2.3 times the tokens.
_LEAST_SCORE, _SURE_SCORE = 0.03, 0.3  # The score that a box needs, and the one that gives confidence 1.
_MOST_OVERLAP = 0.4  # The IoU above which the weaker of two boxes is suppressed.


class OwlViTDetector:
    """Finds `categories` by name. `model` is a name on the Hugging Face hub, or a folder."""

    privileged = False
    noise_px = 6.0
    """The usual error at a box's edge, in a frame of 512 px."""

    def __init__(
        self, categories: Iterable[str], model: str = DEFAULT_MODEL, side_px: int = _SIDE_PX
    ) -> None:
        if not isinstance(side_px, int) or not 32 <= side_px <= 2048 or side_px % 32:
            raise ScoutError(f"side_px must be a multiple of 32, up to 2048, not {side_px!r}.")
        self.categories, self._model, self._side_px = list(dict.fromkeys(categories)), model, side_px
        self._queries = _embed(model, tuple(map(query_for, self.categories)))

    def __call__(self, frame: str, image: Image) -> list[Detection]:
        import torch

        network = _load(self._model)[1]
        square = cv2.resize(image, (self._side_px, self._side_px), interpolation=cv2.INTER_CUBIC)
        pixels = torch.from_numpy((square - _MEAN) / _DEVIATION).permute(2, 0, 1)[None]
        with torch.inference_mode():
            with torch.autocast("cpu", torch.bfloat16, has_bfloat16()):
                grid = network.image_embedder(pixels, interpolate_pos_encoding=True)[0].float()
            patches = grid.flatten(1, 2)
            scores = network.class_predictor(patches, self._queries)[0][0].sigmoid().numpy()
            boxes = network.box_predictor(patches, grid, interpolate_pos_encoding=True)[0].numpy()
        return detections_of(scores, boxes, self.categories, image.shape[1::-1])


@dataclass(frozen=True)
class OwlViTFactory:
    """The explorer env's `detector="owlvit"`."""

    model: str = DEFAULT_MODEL
    side_px: int = _SIDE_PX

    def __call__(self, categories: Iterable[str], seed: int) -> OwlViTDetector:
        return OwlViTDetector(categories, self.model, self.side_px)


def query_for(category: str) -> str:
    """`wall_cabinet_01` asks for a wall cabinet."""
    return f"a photo of a {plain_name(category)}"


def detections_of(
    scores: Array, boxes: Array, categories: list[str], size_px: tuple[int, ...]
) -> list[Detection]:
    """From (P, categories) scores and (P, 4) middles and sizes, as shares of the frame. One name a place."""
    # Some names, such as shelves, half fit everything in a room, and would take the others' objects.
    usual = scores.mean(axis=0) + 1e-9
    scores = scores * np.sqrt(usual.mean() / usual)
    corners = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2]).clip(0, 1)
    corners_px, best = corners * (size_px * 2), scores.max(axis=1)
    rectangles = np.hstack([corners_px[:, :2], corners_px[:, 2:] - corners_px[:, :2]])
    kept = cv2.dnn.NMSBoxes(rectangles.tolist(), best.tolist(), _LEAST_SCORE, _MOST_OVERLAP)
    return [
        Detection(
            categories[scores[n].argmax()], corners_px[n].tolist(), None, min(float(best[n]) / _SURE_SCORE, 1)
        )
        for n in kept
    ]


@functools.lru_cache(maxsize=1)
def _load(name: str) -> tuple[Any, Any]:
    """The tokenizer and the network. Neither the model's own code nor a pickle is run."""
    folder = fetch("detector", name)
    with explained("detector", name):
        import torch
        import transformers

        network = transformers.OwlViTForObjectDetection.from_pretrained(folder, use_safetensors=True)
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    for layer in network.owlvit.vision_model.modules():
        if has_bfloat16() and isinstance(layer, torch.nn.Linear):
            layer.bfloat16()  # Or autocast would convert its weights again for every frame.
    return tokenizer, network.eval()


def _embed(name: str, queries: tuple[str, ...]) -> Any:
    """(1, queries, features), computed once rather than with every frame."""
    tokenizer, network = _load(name)
    import torch

    length = network.config.text_config.max_position_embeddings
    tokens = tokenizer(
        list(queries), padding="max_length", truncation=True, max_length=length, return_tensors="pt"
    )
    with torch.inference_mode():
        text = network.owlvit.text_model(
            input_ids=tokens["input_ids"], attention_mask=tokens["attention_mask"]
        )
        return network.owlvit.text_projection(text.pooler_output)[None]
