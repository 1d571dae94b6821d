"""From the cameras' pictures to one flat vector, for a policy or any other network."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from arm_core.policy.augmentation import MOST_SHIFT, recolour, shift
from arm_core.policy.onnx_graph import PolicyGraph, Value
from arm_core.policy.resizing import Resizer
from arm_core.spaces.fields import Field
from arm_core.support.arrays import Array

PICTURE_SIZE = 64
# Each has its channels, kernel and stride. A CPU is slow on large maps, so the first shrinks most.
CONVOLUTIONS = ((24, 4, 4), (24, 3, 1))
POINTS = 16
POINT_RANGE = 3.0  # at a picture's edge, so that points vary about as much as other features
PIXEL_SCALE = 64.0
PIXEL_MEAN = 128.0


class Encoder(nn.Module, ABC):
    """`prepare` learns nothing, so its result can be kept. `forward` is the part that learns."""

    width: int  # of the vector

    def __init__(self, cameras: Sequence[Field], size: int) -> None:
        super().__init__()
        self.resizers = {camera.name: Resizer(camera.shape, size) for camera in cameras}

    def prepare(self, pictures: Mapping[str, Array]) -> Tensor:
        """From each camera's uint8 (N, height, width, channels) to (N, cameras, ...) on the CPU."""
        return torch.stack([resize(pictures[name]) for name, resize in self.resizers.items()], 1)

    @abstractmethod
    def forward(self, prepared: Tensor, generator: torch.Generator | None = None) -> Tensor:
        """(N, width). With a `generator` the pictures are varied at random, for training."""

    def in_graph(self, graph: PolicyGraph) -> Value:
        """All of it in `policy.onnx`, from the graph's own pictures."""
        vectors = []
        for camera, (name, resizer) in enumerate(self.resizers.items()):
            resized = graph.once(f"resized/{name}", resizer.in_graph, graph, graph.pictures[name])
            vectors.append(self._encode_in_graph(graph, camera, resized))
        return graph.join(vectors)

    @abstractmethod
    def _encode_in_graph(self, graph: PolicyGraph, camera: int, pictures: Value) -> Value:
        """`pictures` are (arms, 3, size, size), from 0 to 255."""


class PictureEncoder(Encoder):
    """The small encoder. For each camera, a few convolutions and a spatial softmax.

    That softmax gives the place in the picture at which each channel is most active.
    """

    _grid: Tensor

    def __init__(
        self, cameras: Sequence[Field], size: int = PICTURE_SIZE, most_shift: int = MOST_SHIFT
    ) -> None:
        super().__init__(cameras, size)
        self._most_shift = most_shift
        self.convolutions = nn.ModuleList(_convolutions() for _ in cameras)
        self.width = 2 * POINTS * len(cameras)
        with torch.no_grad():
            cells = self.convolutions[0](torch.zeros(1, 3, size, size)).shape[-1]
        places = torch.linspace(-POINT_RANGE, POINT_RANGE, cells)
        self.register_buffer("_grid", torch.cartesian_prod(places, places), persistent=False)

    def forward(self, prepared: Tensor, generator: torch.Generator | None = None) -> Tensor:
        points = []
        for pictures, convolutions in zip(prepared.unbind(1), self.convolutions, strict=True):
            if generator is not None:
                pictures = shift(pictures, generator, self._most_shift)
            values = pictures.float().sub_(PIXEL_MEAN).div_(PIXEL_SCALE)
            if generator is not None:
                values = recolour(values, generator)
            maps = convolutions(values.permute(0, 3, 1, 2))
            points.append((maps.flatten(2).softmax(-1) @ self._grid).flatten(1))
        return torch.cat(points, dim=1)

    def _encode_in_graph(self, graph: PolicyGraph, camera: int, pictures: Value) -> Value:
        values = (pictures - PIXEL_MEAN) / PIXEL_SCALE
        for layer in self.convolutions[camera].children():
            if isinstance(layer, nn.Conv2d):
                sizes = {"strides": layer.stride, "pads": layer.padding * 2}
                values = graph.node("Conv", values, layer.weight, layer.bias, **sizes)
            else:
                values = graph.node("Relu", values)
        attention = graph.node("Softmax", values.reshaped(POINTS, len(self._grid)), axis=-1)
        return graph.node("MatMul", attention, self._grid).reshaped(2 * POINTS)


def _convolutions() -> nn.Sequential:
    layers: list[nn.Module] = []
    inputs = 3
    for outputs, kernel, stride in CONVOLUTIONS:
        convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - stride + 1) // 2)
        nn.init.kaiming_normal_(convolution.weight)
        layers += [convolution, nn.ReLU(inplace=True)]
        inputs = outputs
    return nn.Sequential(*layers, nn.Conv2d(inputs, POINTS, 1))
