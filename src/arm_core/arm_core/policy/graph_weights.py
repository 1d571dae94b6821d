"""Read a plain MLP's weights back out of `policy.onnx`, of any format. This needs no torch.

A checkpoint would not do: it holds the newest policy, which need not be the one that was kept.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import onnx
from onnx import GraphProto, NodeProto, numpy_helper

from arm_core.support.arrays import Array


@dataclass(frozen=True)
class MlpWeights:
    layers: tuple[int, ...]  # the hidden widths
    activation: Literal["tanh", "relu"]
    arrays: dict[str, Array]  # named as in a `PolicyNetwork` that takes no β


def read_mlp(content: bytes, action_dim: int, beta: float) -> MlpWeights | None:
    """The network as it acts at this β. None if it has memory, a mixture or another form."""
    graph = onnx.load_from_string(content).graph
    constants = _constants(graph)
    path = list(_path_from_action(graph, beta))[::-1]

    def nodes(operator: str) -> list[NodeProto]:
        return [node for node in path if node.op_type == operator]

    def operands(operator: str, index: int = 1) -> list[Array]:
        return [constants[node.input[index]].copy() for node in nodes(operator)]

    try:
        weights = operands("Gemm")
        biases = operands("Gemm", 2)
        (projection,) = operands("MatMul")
        (feature_mean,) = operands("Sub")
        (feature_scale,) = operands("Div")
        (action_mean,) = operands("Add")
        action_scale, *knee = operands("Mul")
    except (LookupError, ValueError):
        return None
    if not weights:
        return None

    if any(node.input[-1] == "beta" for node in nodes("Concat")):
        biases[0] = biases[0] + beta * weights[0][:, -1]
        weights[0] = weights[0][:, :-1]
    if len(biases[-1]) == 1 + action_dim:  # Format 1 stored a Gaussian as a mixture of one.
        weights[-1] = weights[-1][1:]
        biases[-1] = biases[-1][1:]
    if weights[0].shape[1] != len(feature_mean) or len(biases[-1]) != action_dim:
        return None

    arrays = {
        "features.projection": projection,
        "features.standardiser.mean": feature_mean,
        "features.standardiser.scale": feature_scale,
        "actions.mean": action_mean,
        "actions.scale": action_scale,
    }
    if knee:
        arrays["actions.knee"] = knee[0]
    for layer, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
        arrays[f"head.{2 * layer}.weight"] = weight
        arrays[f"head.{2 * layer}.bias"] = bias
    layers = tuple(len(bias) for bias in biases[:-1])
    return MlpWeights(layers, "tanh" if nodes("Tanh") else "relu", arrays)


def _path_from_action(graph: GraphProto, beta: float) -> Iterator[NodeProto]:
    """Back to the observation, through each node's first input."""
    makers = {name: node for node in graph.node for name in node.output}
    name = "action"
    while name in makers and makers[name].input:
        node = makers.pop(name)
        yield node
        name = node.input[0]
        if node.op_type == "Where":  # A clone may hold another network for β = 0.
            name = node.input[1 if beta == 0 else 2]


def _constants(graph: GraphProto) -> dict[str, Array]:
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Identity" and node.input[0] in constants:
            constants[node.output[0]] = constants[node.input[0]]
    return constants
