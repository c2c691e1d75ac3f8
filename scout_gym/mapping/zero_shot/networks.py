"""The three networks. Each runs well below the size that it was trained at, which saves time.

Boxes are left, top, right and bottom, in continuous pixels of the whole photo.
"""

import abc
import functools
import hashlib
import sys
from collections.abc import Sequence
from typing import Any

import cv2
import huggingface_hub
import numpy as np

from scout_gym._files import write_atomic
from scout_gym.mapping.zero_shot.loading import explained, fetch, placed
from scout_gym.world.arrays import Array, Image

# Chosen on close-ups of the targets of `val` and `hard-val` homes, for accuracy against CPU time.
_SEGMENTER_PX, _SEGMENTER_MARGIN = 224, 1.3  # Hiera's windows tile 224 px exactly.
_LABELLER_PX, _LABELLER_MARGIN = 160, 1.15  # Of 58 close-ups, 95% are named rightly; at 128 px, 74%.
_TEXTS_PER_BATCH, _MANY_TEXTS = 16, 50  # So many take long enough to be worth a word.
_EMBEDDINGS_FORMAT = "text-embeddings-v1"
# Each network's own normalisation, as a mean and a deviation.
_CLIP = (122.77, 116.75, 104.09), (68.5, 66.63, 70.32)
_IMAGENET = (123.68, 116.28, 103.53), (58.4, 57.12, 57.38)
_SIGLIP = (127.5,) * 3, (127.5,) * 3


class SquareCrop:
    """A square round a box, `margin` times its longer side, resampled to `side_px`. It stays in the photo."""

    def __init__(self, image: Image, box: Array, margin: float, side_px: int) -> None:
        size_px = np.array(image.shape[1::-1])
        span_px = int(np.clip(margin * (box[2:] - box[:2]).max(), 2, size_px.max()))
        corner = ((box[:2] + box[2:] - span_px) / 2).clip(0, (size_px - span_px).clip(0)).round()
        (left, top), square = corner.astype(int), np.zeros((span_px, span_px, 3), np.uint8)
        part = image[top : top + span_px, left : left + span_px]
        square[: part.shape[0], : part.shape[1]] = part
        blend = cv2.INTER_AREA if span_px > side_px else cv2.INTER_CUBIC
        self.image = cv2.resize(square, (side_px, side_px), interpolation=blend)
        self.corners, self.scale = np.tile(corner, 2), span_px / side_px

    def tensor(self, normalisation: tuple[Sequence[float], Sequence[float]], network: Any) -> Any:
        import torch

        mean, deviation = np.array(normalisation, np.float32)
        return torch.from_numpy((self.image - mean) / deviation).permute(2, 0, 1)[None].to(network.device)


class _TextMatcher(abc.ABC):
    """A network that compares pictures with names. Each name's embedding is kept beside the hub's cache."""

    def __init__(self, role: str, name: str, network: Any, text_layer: Any) -> None:
        """The weights of `text_layer` tell this network's embeddings from another's."""
        self._role, self._name, self._network = role, name, network
        self._digest = hashlib.sha256(text_layer.weight.cpu().numpy().tobytes()).hexdigest()[:16]
        self._embeddings: dict[str, Any] = {}

    def _embedded(self, names: Sequence[str]) -> Any:
        import torch

        if new := [name for name in names if name not in self._embeddings]:
            with explained(self._role, self._name):
                for name, row in zip(new, self._stored([f"a photo of a {n}" for n in new]), strict=True):
                    self._embeddings[name] = torch.from_numpy(row).to(self._network.device)
        return torch.stack([self._embeddings[name] for name in names])

    def _stored(self, texts: list[str]) -> list[Array]:
        """Each text's embedding is a file of little-endian float32 numbers, named by the text's SHA-256."""
        folder = huggingface_hub.cached_assets_path("scout_gym", _EMBEDDINGS_FORMAT, self._digest)
        files = {text: folder / hashlib.sha256(text.encode()).hexdigest() for text in texts}
        missing = [text for text, file in files.items() if not file.exists()]
        if len(missing) > _MANY_TEXTS:
            print(f"scout_gym: the {self._role} is reading {len(missing)} names (once)...", file=sys.stderr)
        for start in range(0, len(missing), _TEXTS_PER_BATCH):
            batch = missing[start : start + _TEXTS_PER_BATCH]
            for text, row in zip(batch, self._embed(batch).cpu().numpy(), strict=True):
                write_atomic(files[text], row.astype("<f4").tobytes())
        return [np.fromfile(files[text], "<f4") for text in texts]

    @abc.abstractmethod
    def _embed(self, texts: list[str]) -> Any:
        """A (texts, features) tensor."""


class Proposer(_TextMatcher):
    """OWL-ViT (Minderer et al., 2022)."""

    def __init__(self, name: str) -> None:
        folder = fetch("detector", name)
        with explained("detector", name):
            import transformers

            network = transformers.OwlViTForObjectDetection.from_pretrained(folder, use_safetensors=True)
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        network = placed(network, network.owlvit.vision_model.encoder)
        super().__init__("detector", name, network, network.owlvit.text_projection)

    def __call__(self, image: Image, patches: Array, names: Sequence[str]) -> tuple[Array, Array]:
        """A box for each patch that is true in a square grid, (P, 4), and its (P, names) scores from 0 to 1.

        The other patches are left out, which saves their time. The grid is given the positions of one corner
        of a full-sized input, since interpolating the positions spoils the names.
        """
        import torch

        network, config = self._network, self._network.config.vision_config
        vision, embeddings = network.owlvit.vision_model, network.owlvit.vision_model.embeddings
        crop = SquareCrop(image, np.array([0, 0, *image.shape[1::-1]]), 1, len(patches) * config.patch_size)
        rows, columns = np.nonzero(patches)
        grid = crop.tensor(_CLIP, network)[0].reshape(3, len(patches), config.patch_size, len(patches), -1)
        pixels = grid.permute(1, 3, 0, 2, 4)[rows, columns].flatten(1)
        kept = pixels @ embeddings.patch_embedding.weight.flatten(1).T
        places = rows * (config.image_size // config.patch_size) + columns
        tokens = torch.cat([embeddings.class_embedding[None], kept])
        tokens = tokens + embeddings.position_embedding.weight[np.append(0, places + 1)]
        tokens = vision.post_layernorm(vision.encoder(inputs_embeds=vision.pre_layernorm(tokens[None]))[0])
        patches = network.layer_norm(tokens[:, 1:] * tokens[:, :1])
        scores = network.class_predictor(patches, self._embedded(names)[None])[0][0].sigmoid()
        shares = (network.box_head(patches)[0].cpu() + network.box_bias.cpu()[places]).sigmoid().numpy()
        middles, sizes = np.hsplit(shares * config.image_size, 2)
        corners = np.hstack([middles - sizes / 2, middles + sizes / 2]).clip(0, len(crop.image))
        return corners * crop.scale + crop.corners, scores.cpu().numpy()

    def _embed(self, texts: list[str]) -> Any:
        network = self._network
        length = network.config.text_config.max_position_embeddings
        tokens = self._tokenizer(texts, padding=True, truncation=True, max_length=length, return_tensors="pt")
        text = network.owlvit.text_model(**tokens.to(network.device))
        return network.owlvit.text_projection(text.pooler_output)


class Segmenter:
    """SAM 2 (Ravi et al., 2024)."""

    def __init__(self, name: str) -> None:
        folder = fetch("segmenter", name)
        with explained("segmenter", name):
            import transformers

            config = transformers.Sam2Config.from_pretrained(folder)
            config.prompt_encoder_config.image_size = _SEGMENTER_PX
            config.vision_config.backbone_feature_sizes = [[_SEGMENTER_PX // n] * 2 for n in (4, 8, 16)]
            network = transformers.Sam2Model.from_pretrained(folder, config=config, use_safetensors=True)
        self._network = placed(network)

    def __call__(self, image: Image, box: Array) -> Array:
        """The (H, W) mask of the object in a box."""
        import torch

        network, crop = self._network, SquareCrop(image, box, _SEGMENTER_MARGIN, _SEGMENTER_PX)
        prompt = torch.tensor((box - crop.corners) / crop.scale, dtype=torch.float32, device=network.device)
        pixels = crop.tensor(_IMAGENET, network)
        found = network(pixel_values=pixels, input_boxes=prompt[None, None], multimask_output=True)
        choices = found.pred_masks[0, 0].cpu().numpy()
        # It offers a part, a larger part and the whole. The whole is wanted, unless it spills out of the box.
        left, top, right, bottom = (
            (prompt.cpu().numpy() * len(choices[0]) / _SEGMENTER_PX).clip(0).round().astype(int)
        )
        inside = (choices[:, top:bottom, left:right] > 0).sum(axis=(1, 2))
        fills = (2 * inside - (choices > 0).sum(axis=(1, 2))) / max((right - left) * (bottom - top), 1)
        logits = choices[(found.iou_scores[0, 0].cpu().numpy() + fills).argmax()]
        step_px = crop.scale * _SEGMENTER_PX / len(logits)
        to_photo = np.column_stack([step_px * np.eye(2), crop.corners[:2] + (step_px - 1) / 2])
        return cv2.warpAffine(logits, to_photo, image.shape[1::-1], borderValue=-1) > 0


class Labeller(_TextMatcher):
    """SigLIP (Zhai et al., 2023), or SigLIP 2 of a fixed resolution."""

    def __init__(self, name: str) -> None:
        folder = fetch("labeller", name)
        with explained("labeller", name):
            import transformers

            network = transformers.SiglipModel.from_pretrained(folder, use_safetensors=True)
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        network = placed(network, network.vision_model.encoder)
        super().__init__("labeller", name, network, network.text_model.head)

    def __call__(self, image: Image, box: Array, names: Sequence[str]) -> Array:
        """A logit for each name, that it is what the box holds."""
        import torch

        network, crop = self._network, SquareCrop(image, box, _LABELLER_MARGIN, _LABELLER_PX)
        seen = network.vision_model(crop.tensor(_SIGLIP, network), interpolate_pos_encoding=True)
        cosines = torch.cosine_similarity(seen.pooler_output, self._embedded(names))
        return (cosines * network.logit_scale.exp() + network.logit_bias).cpu().numpy()

    def _embed(self, texts: list[str]) -> Any:
        network = self._network
        # It reads the last token, padding or not.
        length = network.config.text_config.max_position_embeddings
        tokens = self._tokenizer(
            [f"{text}." for text in texts],
            padding="max_length",
            truncation=True,
            max_length=length,
            return_tensors="pt",
        )
        return network.text_model(tokens["input_ids"].to(network.device)).pooler_output


# Each is loaded once for all episodes.
load_proposer = functools.lru_cache(maxsize=1)(Proposer)
load_segmenter = functools.lru_cache(maxsize=1)(Segmenter)
load_labeller = functools.lru_cache(maxsize=1)(Labeller)
