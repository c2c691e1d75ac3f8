"""Fetching pretrained networks, and putting them on the best device. No model's own code or pickle is run."""

import errno
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import huggingface_hub

from scout_gym.errors import ScoutError, install_extra


class NetworkNames(NamedTuple):
    """Each is a name on the Hugging Face hub, or a folder."""

    detector: str = "google/owlvit-base-patch32"
    segmenter: str = "facebook/sam2.1-hiera-tiny"
    labeller: str = "google/siglip2-base-patch16-224"


DEFAULT_NETWORKS = NetworkNames()
_FAMILIES = {"detector": ("owlvit",), "segmenter": ("sam2", "sam2_video"), "labeller": ("siglip",)}
_DOWNLOAD_MB = dict(zip(DEFAULT_NETWORKS, (620, 160, 1540), strict=True))
_FILES = ["*.json", "*.safetensors", "*.txt", "*.model"]


def fetch(role: str, name: str) -> Path:
    """The folder that holds a network, after saying so if it has to be downloaded. Raises ScoutError."""
    with explained(role, name):
        import transformers

        folder = Path(name).expanduser()
        if not folder.is_dir():
            folder = _cached(name) or _download(role, name)
        family = transformers.PreTrainedConfig.get_config_dict(folder)[0].get("model_type")
        if family not in _FAMILIES[role]:
            raise ValueError(f"its config.json must have the model_type {_FAMILIES[role][0]}, not {family}.")
        return folder


@contextmanager
def explained(role: str, name: str) -> Iterator[None]:
    """Turns a failure to fetch or load into one message, and keeps transformers' own remarks back."""
    try:
        import safetensors
        import torch  # noqa: F401
        import transformers
    except ImportError:
        raise ScoutError(f"The {role} {name!r} needs the hf extra: {install_extra('hf')}.") from None
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    except (OSError, ValueError, RuntimeError, safetensors.SafetensorError) as cause:
        if getattr(cause, "errno", None) == errno.ENOSPC or "No space left" in str(cause):
            raise ScoutError(
                f"The disk filled up while the {role} {name!r} was being stored. Free some space in "
                f"{huggingface_hub.constants.HF_HOME}, or set HF_HOME, and run the same command again."
            ) from None
        raise ScoutError(
            f"The {role} {name!r} could not be loaded: {str(cause).strip().partition(chr(10))[0]} "
            "Check the name and the connection, or give a folder, and run the same command again."
        ) from None
    finally:
        transformers.logging.set_verbosity(verbosity)


def _cached(name: str) -> Path | None:
    """Its folder in the hub's cache, unless a download left it incomplete."""
    try:
        folder = Path(huggingface_hub.snapshot_download(name, allow_patterns=_FILES, local_files_only=True))
    except huggingface_hub.errors.LocalEntryNotFoundError:
        return None
    return folder if any(folder.glob("*.safetensors")) else None


def _download(role: str, name: str) -> Path:
    size = f" ({_DOWNLOAD_MB[name]:,} MB)" if name in _DOWNLOAD_MB else ""
    cache = huggingface_hub.constants.HF_HUB_CACHE
    print(f"scout_gym: downloading the {role} {name}{size} to {cache} (once)...", file=sys.stderr)
    return Path(huggingface_hub.snapshot_download(name, allow_patterns=_FILES))


def placed(network: Any, *encoders: Any) -> Any:
    """The network, ready for inference: on a GPU if there is one, or with its `encoders` in 8 bits."""
    import torch
    from torch.ao.quantization import per_channel_dynamic_qconfig, quantize_dynamic

    network.eval().requires_grad_(False)
    if torch.cuda.is_available():
        return network.cuda()
    if "fbgemm" in torch.backends.quantized.supported_engines:
        for encoder in encoders:
            # A feed-forward block's second layer has outliers among its inputs, which 8 bits cannot hold.
            layers = [n for n, m in encoder.named_modules() if type(m) is torch.nn.Linear and "fc2" not in n]
            with warnings.catch_warnings(action="ignore"):  # That torchao is to replace it.
                quantize_dynamic(encoder, dict.fromkeys(layers, per_channel_dynamic_qconfig), inplace=True)
    return network
