"""Build the graph of `policy.onnx` node by node.

That takes a millisecond, so every new best policy can be saved. torch's exporter takes seconds.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from arm_core.policy.origin import Origin
from arm_core.policy.policy_file import FORMAT_VERSION, LATER_ACTIONS, BetaChoice, picture_input
from arm_core.spaces.layout import Layout

# Old enough for the runtimes that robots ship with.
OPSET = 17
IR_VERSION = 8


@dataclass(frozen=True)
class Value:
    """A tensor in a graph, with a row for each arm."""

    graph: "PolicyGraph"
    name: str

    def __add__(self, other: Any) -> "Value":
        return self.graph.node("Add", self, other)

    def __sub__(self, other: Any) -> "Value":
        return self.graph.node("Sub", self, other)

    def __mul__(self, other: Any) -> "Value":
        return self.graph.node("Mul", self, other)

    def __truediv__(self, other: Any) -> "Value":
        return self.graph.node("Div", self, other)

    def columns(self, start: int, stop: int) -> "Value":
        """A slice along the last axis."""
        return self.graph.node("Slice", self, np.array([start]), np.array([stop]), np.array([-1]))

    def reshaped(self, *shape: int) -> "Value":
        """`shape` is that of each arm's values."""
        return self.graph.node("Reshape", self, np.array([-1, *shape]))

    def as_floats(self) -> "Value":
        return self.graph.node("Cast", self, to=TensorProto.FLOAT)


class PolicyGraph:
    """It takes `obs`, `beta`, `state` and any pictures, as docs/reference/python.md says."""

    def __init__(self, layout: Layout, state_dim: int) -> None:
        self._layout = layout
        self._state_dim = state_dim
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._opset = OPSET
        self._shared: dict[str, Value] = {}
        self.obs = Value(self, "obs")
        self.beta = Value(self, "beta")
        self.state = Value(self, "state")
        self.pictures = {
            camera.name: Value(self, picture_input(camera.name)) for camera in layout.cameras
        }

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> Value:
        """Inputs are values of this graph, or else constants: numbers, arrays or tensors."""
        names = [self._name_of(value) for value in inputs]
        output = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return Value(self, output)

    def join(self, values: list[Value]) -> Value:
        """Side by side."""
        return values[0] if len(values) == 1 else self.node("Concat", *values, axis=-1)

    def once(self, name: str, make: Callable[..., Value], *arguments: Any) -> Value:
        """For what two networks in one graph have in common."""
        if name not in self._shared:
            self._shared[name] = make(*arguments)
        return self._shared[name]

    def embed(self, model: ModelProto, value: Value) -> Value:
        """Run a model of one input and one output. A graph can hold the weights of one such."""
        self._opset = max(self._opset, *(opset.version for opset in model.opset_import))
        names = {"": "", model.graph.input[0].name: value.name}
        for weights in model.graph.initializer:
            names[weights.name] = self.once(f"model/{weights.name}", self._constant, weights).name
        for node in model.graph.node:
            names |= {name: f"{name}_{len(self._nodes)}" for name in node.output if name}
            inputs = [names[name] for name in node.input]
            copy = helper.make_node(node.op_type, inputs, [names[name] for name in node.output])
            copy.attribute.extend(node.attribute)
            self._nodes.append(copy)
        return Value(self, names[model.graph.output[0].name])

    def to_file(
        self,
        action: Value,
        next_state: Value,
        task: str | None,
        beta: BetaChoice,
        origin: Origin | None = None,
        later_actions: Value | None = None,
    ) -> bytes:
        """The content of `policy.onnx`, with these outputs and the metadata that describes it."""
        outputs = {"action": action, "next_state": next_state}
        described = _rows(action=self._layout.action_dim, next_state=self._state_dim)
        if later_actions:
            outputs[LATER_ACTIONS] = later_actions
            shape: list[str | int] = ["arms", "steps", self._layout.action_dim]
            described.append(helper.make_tensor_value_info(LATER_ACTIONS, TensorProto.FLOAT, shape))
        inputs = _rows(obs=self._layout.obs_dim, beta=1, state=self._state_dim)
        metadata = {
            "trgail_format_version": FORMAT_VERSION,
            "layout": self._layout.to_json(),
            "task": task or "",
            "state_dim": self._state_dim,
            "beta_default": beta.value,
            "beta_min": beta.low,
            "beta_max": beta.high,
            "beta_basis": beta.basis,
            "beta_reason": beta.reason,
            "sli": beta.sli,
        }
        if origin:
            metadata["origin"] = origin.to_metadata()
        return self._serialise("policy", inputs, outputs, described, metadata)

    def to_scoring_file(self, name: str, score: Value, metadata: Mapping[str, object]) -> bytes:
        """A model that takes only the pictures, and gives one `score` of this name for each arm."""
        return self._serialise(name, [], {name: score}, _rows(**{name: 1}), metadata)

    def _serialise(
        self,
        title: str,
        row_inputs: list[Any],
        outputs: Mapping[str, Value],
        described_outputs: list[Any],
        metadata: Mapping[str, object],
    ) -> bytes:
        inputs = list(row_inputs)
        for camera in self._layout.cameras:
            name = picture_input(camera.name)
            shape: list[str | int] = ["arms", *camera.shape]
            inputs.append(helper.make_tensor_value_info(name, TensorProto.UINT8, shape))
        named = [helper.make_node("Identity", [v.name], [name]) for name, v in outputs.items()]
        graph = helper.make_graph(
            [*self._nodes, *named], title, inputs, described_outputs, self._constants
        )
        opsets = [helper.make_opsetid("", self._opset)]
        model = helper.make_model(
            graph, producer_name="trgail", opset_imports=opsets, ir_version=IR_VERSION
        )
        helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
        return model.SerializeToString()

    def _constant(self, weights: TensorProto) -> Value:
        return Value(self, self._name_of(numpy_helper.to_array(weights)))

    def _name_of(self, value: Any) -> str:
        if isinstance(value, Value):
            return value.name
        if isinstance(value, int | float):
            array = np.array(value, np.float32)
        elif isinstance(value, np.ndarray):
            array = value
        else:
            array = value.detach().cpu().numpy()
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name


def _rows(**widths: int) -> list[Any]:
    return [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["arms", width])
        for name, width in widths.items()
    ]
