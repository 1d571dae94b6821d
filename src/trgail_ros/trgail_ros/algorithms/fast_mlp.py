"""An MLP in NumPy, with its backward pass written out.

At the replay learner's sizes, an update takes half the time that it does with torch's autograd.
"""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from arm_core.policy.layers import Activation
from arm_core.policy.optimiser import Adam
from arm_core.support.arrays import Array

WEIGHT_DECAY = 0.01
LEAST_MEAN_SQUARE = 1e-5


class FastMlp(nn.Module):
    """Arrays are float32 (rows, width). A backward pass is of the latest call of `forward`."""

    weights: Tensor  # of all layers, end to end

    def __init__(
        self, like: nn.Sequential, activation: Activation, normalise: bool = False
    ) -> None:
        """It starts with the weights of `like`, which `layers.mlp` made.

        With `normalise`, each hidden layer is scaled to a root mean square of 1.
        """
        super().__init__()
        self._is_relu = activation == "relu"
        self._normalise = normalise
        self.register_buffer("weights", _flat_weights(like))
        self._gradient = torch.zeros_like(self.weights)
        self._layers = _as_layers(self.weights, like)
        self._layer_gradients = _as_layers(self._gradient, like)
        self._optimiser = Adam([self.weights], WEIGHT_DECAY)
        self._inputs: list[Array] = []  # of each layer
        self._normalised: list[tuple[Array, Array]] = []  # each hidden layer's values and factors

    def forward(self, values: Array) -> Array:
        self._inputs = [values]
        self._normalised = []
        for weight, bias in self._layers[:-1]:
            values = values @ weight.T
            values += bias
            if self._normalise:
                factors = (_row_means(values, values) + LEAST_MEAN_SQUARE) ** -0.5
                values *= factors
                self._normalised.append((values, factors))
            values = np.maximum(values, np.zeros_like(bias)) if self._is_relu else np.tanh(values)
            self._inputs.append(values)
        weight, bias = self._layers[-1]
        return values @ weight.T + bias

    def input_gradient(self, gradient: Array) -> Array:
        """From a function's gradient by the outputs to its gradient by the inputs."""
        for layer in range(len(self._layers) - 1, 0, -1):
            gradient = self._back_through(layer, gradient)
        return gradient @ self._layers[0][0]

    def descend(self, gradient: Array, learning_rate: float) -> None:
        """One step of Adam, given the loss's gradient by the outputs."""
        ones = np.ones(len(gradient), np.float32)
        for layer in reversed(range(len(self._layers))):
            weight_gradient, bias_gradient = self._layer_gradients[layer]
            np.matmul(gradient.T, self._inputs[layer], out=weight_gradient)
            np.matmul(ones, gradient, out=bias_gradient)
            if layer:
                gradient = self._back_through(layer, gradient)
        self._optimiser.follow([self._gradient], learning_rate)

    def move_toward(self, other: "FastMlp", share: float) -> None:
        self.weights.lerp_(other.weights, share)

    def copy_from(self, layers: nn.Sequential) -> None:
        self.weights.copy_(_flat_weights(layers))

    @torch.no_grad()
    def copy_to(self, layers: nn.Sequential) -> None:
        parameters = list(layers.parameters())
        parts = self.weights.split([parameter.numel() for parameter in parameters])
        for parameter, part in zip(parameters, parts, strict=True):
            parameter.copy_(part.view_as(parameter))

    def _back_through(self, layer: int, gradient: Array) -> Array:
        """From the gradient by this layer's outputs to that by the outputs of the one before."""
        weight = self._layers[layer][0]
        activations = self._inputs[layer]
        gradient = gradient * weight if len(weight) == 1 else gradient @ weight
        gradient *= activations > 0 if self._is_relu else 1 - activations * activations
        if self._normalise:
            values, factors = self._normalised[layer - 1]
            gradient -= values * _row_means(gradient, values)
            gradient *= factors
        return gradient


def _row_means(a: Array, b: Array) -> Array:
    """Of their product, as (rows, 1)."""
    return np.einsum("ij,ij->i", a, b)[:, None] * np.float32(1 / a.shape[1])


def _flat_weights(layers: nn.Sequential) -> Tensor:
    return nn.utils.parameters_to_vector(layers.parameters()).detach()


def _as_layers(flat: Tensor, like: nn.Sequential) -> list[tuple[Array, Array]]:
    """Views of `flat`, as each layer's weight and bias."""
    shapes = [parameter.shape for parameter in like.parameters()]
    ends = np.cumsum([0, *(shape.numel() for shape in shapes)])
    views = [
        flat.numpy()[start:end].reshape(shape)
        for (start, end), shape in zip(pairwise(ends), shapes, strict=True)
    ]
    return list(zip(views[::2], views[1::2], strict=True))
