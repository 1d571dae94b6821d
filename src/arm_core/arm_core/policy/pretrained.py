"""An encoder on a pretrained model, from the Hugging Face Hub or a folder. The model is frozen.

Its feature maps are worked out once for each picture, which is what a CPU can afford.
"""

import contextlib
import io
import math
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from arm_core.policy.encoder import Encoder
from arm_core.policy.onnx_graph import PolicyGraph, Value
from arm_core.spaces.fields import Field
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, naming, printable

FEATURES_PER_CAMERA = 256
FEWEST_CHANNELS = 4
DROPPED_SHARE = 0.1  # of the channels, in training
PICTURES_AT_ONCE = 16
BACKBONE_OPSET = 18  # the oldest that torch exports


class Backbone(nn.Module):
    """From pictures (N, 3, size, size) of 0 to 255 to normalised features (N, cells, channels)."""

    def __init__(self, model: nn.Module, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.model = model.eval().requires_grad_(False)
        self.mean = nn.Buffer(255 * torch.tensor(mean).view(3, 1, 1))
        self.std = nn.Buffer(255 * torch.tensor(std).view(3, 1, 1))

    def forward(self, pictures: Tensor) -> Tensor:
        features = self.model(pixel_values=(pictures - self.mean) / self.std).last_hidden_state
        if features.ndim == 4:  # a convolutional network's maps, and not a transformer's tokens
            features = features.flatten(2).transpose(1, 2)
        return nn.functional.layer_norm(features, features.shape[-1:])


class FrozenModel:
    """It is no module, so that its weights stay out of checkpoints and of the optimiser."""

    def __init__(self, source: str, size: int) -> None:
        self._size = size
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        with naming(printable(source)):
            self._backbone = _load_backbone(source).to(self._device)
            try:
                blank = torch.zeros(1, size, size, 3)
                _, self.cells, self.channels = self.features(blank).shape
            except (AssertionError, AttributeError, RuntimeError, TypeError, ValueError) as error:
                cause = f"does not encode pictures of {size} × {size} ({_first_line(error)})"
                remedy = "Give a model of pictures, and its size as 'picture_size' in a --preset."
                raise InputError(f"{cause}. {remedy}") from error

    @torch.no_grad()
    def features(self, pictures: Tensor) -> Tensor:
        """From (N, size, size, 3) to half-precision (N, cells, channels), on the CPU."""
        batches = pictures.permute(0, 3, 1, 2).split(PICTURES_AT_ONCE)
        parts = [self._backbone(batch.to(self._device).float()).half() for batch in batches]
        return torch.cat(parts).cpu()

    @cached_property
    def exported(self) -> onnx.ModelProto:
        example = torch.zeros(2, 3, self._size, self._size)
        # The exporter reports each of its stages, and warns of its own internals.
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            program = torch.onnx.export(
                self._backbone.cpu().eval(),
                (example,),
                dynamic_shapes=({0: torch.export.Dim.DYNAMIC},),
                opset_version=BACKBONE_OPSET,
                verbose=False,
            )
        self._backbone.to(self._device)
        assert program
        return program.model_proto


@lru_cache(maxsize=1)
def frozen_model(source: str, size: int) -> FrozenModel:
    """A run's plan loads it, to fail before anything is written, and its networks share it."""
    return FrozenModel(source, size)


class PretrainedEncoder(Encoder):
    """For each camera it learns which few mixtures of the model's channels to keep."""

    def __init__(self, cameras: Sequence[Field], size: int, source: str) -> None:
        super().__init__(cameras, size)
        self._model = frozen_model(source, size)
        kept = max(math.ceil(FEATURES_PER_CAMERA / self._model.cells), FEWEST_CHANNELS)
        self.mixers = nn.ModuleList(nn.Linear(self._model.channels, kept) for _ in cameras)
        self._camera_width = self._model.cells * kept
        self.width = len(cameras) * self._camera_width

    def prepare(self, pictures: Mapping[str, Array]) -> Tensor:
        resized = super().prepare(pictures)
        return self._model.features(resized.flatten(0, 1)).unflatten(0, resized.shape[:2])

    def forward(self, prepared: Tensor, generator: torch.Generator | None = None) -> Tensor:
        features = prepared.float()
        if generator is not None:
            shape = (*features.shape[:2], 1, features.shape[3])
            draws = torch.rand(shape, generator=generator, device=features.device)
            features *= (draws > DROPPED_SHARE) / (1 - DROPPED_SHARE)
        pairs = zip(features.unbind(1), self.mixers, strict=True)
        return torch.cat([mixer(own).flatten(1) for own, mixer in pairs], dim=1)

    def _encode_in_graph(self, graph: PolicyGraph, camera: int, pictures: Value) -> Value:
        mixer: Any = self.mixers[camera]
        features = graph.once(f"features/{camera}", graph.embed, self._model.exported, pictures)
        mixed = graph.node("MatMul", features, mixer.weight.T) + mixer.bias
        return mixed.reshaped(self._camera_width)


def _load_backbone(source: str) -> Backbone:
    """Only safetensors are read, and no code of the model's own is run."""
    try:
        import onnxscript  # noqa: F401 (the export needs it, and must not fail after training)
        import transformers
    except ImportError as error:
        remedy = "In the checkout, run `pip install '.[pretrained]'`, or leave out --encoder."
        raise InputError(f"a pretrained encoder needs {error.name}. {remedy}") from error
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model = transformers.AutoModel.from_pretrained(
            source, trust_remote_code=False, use_safetensors=True, dtype=torch.float32
        )
        processor = transformers.AutoImageProcessor.from_pretrained(source, trust_remote_code=False)
        timm_config = getattr(processor, "data_config", None)
        if timm_config:
            return Backbone(model, timm_config["mean"], timm_config["std"])
        return Backbone(model, processor.image_mean, processor.image_std)
    except Exception as error:  # The hub's, timm's and safetensors' errors share no other base.
        remedy = (
            "Give the name or the folder of a model of pictures, such as timm/resnet18.a1_in1k."
        )
        raise InputError(f"cannot be loaded ({_first_line(error)}). {remedy}") from error


def _first_line(error: Exception) -> str:
    return printable(str(error).strip().partition("\n")[0].rstrip("."))
