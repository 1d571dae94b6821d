"""Split the file of a policy that sees into its encoder's weights and the policy behind them."""

from dataclasses import dataclass, replace

import numpy as np
import onnx
from onnx import GraphProto, TensorProto, helper, numpy_helper

from arm_core.policy.policy_file import LATER_ACTIONS, picture_input
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import Layout
from arm_core.support.arrays import Array

PICTURE_FEATURES = "picture_features"
SMALL_ENCODERS_END = ["Softmax", "MatMul", "Reshape"]
MOST_NODES = 30  # for each camera. A pretrained model has more.


@dataclass(frozen=True)
class SplitPolicy:
    encoder_weights: list[Array]  # each convolution's weight and bias, camera after camera
    picture_size: int  # pixels along each side, after resizing
    behind_encoder: bytes  # a policy file of the layout that `with_picture_features` gives


def with_picture_features(layout: Layout, width: int) -> Layout:
    """In place of its cameras, a last field that holds what an encoder makes of them."""
    row = layout.with_cameras(())
    return replace(row, fields=(*row.fields, Field.vector(PICTURE_FEATURES, width)))


def split_policy(content: bytes) -> SplitPolicy | None:
    """None unless it has the small encoder."""
    model = onnx.load_from_string(content)
    graph = model.graph
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    layout = Layout.from_json(metadata["layout"])
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    chains = _encoder_chains(graph, layout)
    if not chains:
        return None

    # A file with two networks acts with the second at β = 0.
    count = len(layout.cameras)
    acting = chains[-count:] if float(metadata["beta_default"]) == 0 else chains[:count]
    convolutions = [node for chain in acting for node in chain if node.op_type == "Conv"]
    weights = [constants[name].copy() for node in convolutions for name in node.input[1:]]
    stride = weights[0].shape[-1]
    picture_size = stride * round(len(constants[acting[0][-2].input[1]]) ** 0.5)

    width = int(constants[acting[0][-1].input[1]][-1])
    starts = [layout.obs_dim + width * (index % count) for index in range(len(chains))]
    _take_features_from_obs(graph, chains, layout.obs_dim, starts, width)
    metadata["layout"] = with_picture_features(layout, count * width).to_json()
    helper.set_model_props(model, metadata)
    return SplitPolicy(weights, picture_size, model.SerializeToString())


def _encoder_chains(graph: GraphProto, layout: Layout) -> list[list[onnx.NodeProto]]:
    """The nodes from each use of a picture to its features. Empty if any has another form."""
    pictures = {picture_input(camera.name) for camera in layout.cameras}
    user_of = {name: node for node in graph.node for name in node.input}
    chains = [[node] for node in graph.node if pictures.intersection(node.input)]
    for chain in chains:
        while [node.op_type for node in chain[-3:]] != SMALL_ENCODERS_END:
            if chain[-1].output[0] not in user_of:
                return []
            chain.append(user_of[chain[-1].output[0]])
        if not any(node.op_type == "Conv" for node in chain) or len(chain) > MOST_NODES:
            return []
    return chains


def _take_features_from_obs(
    graph: GraphProto,
    chains: list[list[onnx.NodeProto]],
    obs_dim: int,
    starts: list[int],
    width: int,
) -> None:
    """Each chain gives way to `width` more columns of `obs`, from its start on."""
    removed = {node.output[0] for chain in chains for node in chain}
    kept = [node for node in graph.node if node.output[0] not in removed]
    for node in kept:
        node.input[:] = ["own_obs" if name == "obs" else name for name in node.input]
    columns = {"own_obs": np.arange(obs_dim)}
    for chain, start in zip(chains, starts, strict=True):
        columns[chain[-1].output[0]] = np.arange(start, start + width)
    gathers = []
    for name, indices in columns.items():
        graph.initializer.append(numpy_helper.from_array(indices, f"{name}_columns"))
        gathers.append(helper.make_node("Gather", ["obs", f"{name}_columns"], [name], axis=1))

    obs = helper.make_tensor_value_info("obs", TensorProto.FLOAT, ["arms", max(starts) + width])
    parts = {
        "node": [*gathers, *kept],
        "input": [obs, *(value for value in graph.input if value.name in ("beta", "state"))],
        "output": [value for value in graph.output if value.name != LATER_ACTIONS],
    }
    for name, values in parts.items():
        graph.ClearField(name)
        getattr(graph, name).extend(values)
