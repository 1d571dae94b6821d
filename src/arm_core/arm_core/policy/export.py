"""Turn a policy network into `policy.onnx`, which takes raw observations and acts without noise."""

from torch import Tensor, nn

from arm_core.policy.encoder import Encoder
from arm_core.policy.features import FEATURE_LIMIT, Compander, Features, derived_features
from arm_core.policy.network import PolicyNetwork
from arm_core.policy.onnx_graph import PolicyGraph, Value
from arm_core.policy.origin import Origin
from arm_core.policy.policy_file import NO_BETA, BetaChoice
from arm_core.spaces.layout import Layout

ACTIVATIONS: dict[type[nn.Module], str] = {nn.ReLU: "Relu", nn.Tanh: "Tanh"}


def export_policy(
    network: PolicyNetwork,
    task: str | None,
    beta: BetaChoice = NO_BETA,
    at_zero_beta: PolicyNetwork | None = None,
    origin: Origin | None = None,
) -> bytes:
    """`at_zero_beta` is a network of the same architecture that acts instead where β is 0."""
    memory = network.architecture.memory
    own_state = 2 * memory + 1  # the LSTM's hidden state and cell, and a count of steps
    has_two_states = at_zero_beta is not None and memory > 0
    graph = PolicyGraph(network.layout, 2 * own_state if has_two_states else own_state)

    action, next_state = _act(graph, network, graph.obs, state_start=0)
    if at_zero_beta is not None:
        other_action, other_state = _act(graph, at_zero_beta, graph.obs, state_start=own_state)
        action = graph.node("Where", graph.node("Equal", graph.beta, 0), other_action, action)
        if has_two_states:
            next_state = graph.join([next_state, other_state])
    later_actions = None
    if network.architecture.chunk_run > 1:
        width = network.layout.action_dim
        steps = network.architecture.chunk_run
        later_actions = action.columns(width, steps * width).reshaped(steps - 1, width)
        action = action.columns(0, width)
    return graph.to_file(action, next_state, task, beta, origin, later_actions)


def export_behind_encoder(
    network: PolicyNetwork, encoder: Encoder, layout: Layout, task: str | None, origin: Origin
) -> bytes:
    """For a network whose observations are the row of `layout` and then the encoder's features."""
    graph = PolicyGraph(layout, 2 * network.architecture.memory + 1)
    observations = graph.join([graph.obs, encoder.in_graph(graph)])
    action, next_state = _act(graph, network, observations, state_start=0)
    return graph.to_file(action, next_state, task, NO_BETA, origin)


def _act(
    graph: PolicyGraph, network: PolicyNetwork, observations: Value, state_start: int
) -> tuple[Value, Value]:
    """The actions to carry out, side by side in the layout's units, and the next state."""
    architecture = network.architecture
    inputs = _features(graph, network.features, observations)
    if network.encoder is not None:
        inputs = graph.join([inputs, network.encoder.in_graph(graph)])
    if architecture.takes_beta:
        inputs = graph.join([inputs, graph.beta])
    next_state = graph.state
    if network.lstm is not None:
        state = graph.state.columns(state_start, state_start + 2 * architecture.memory + 1)
        hidden, next_state = _lstm_step(graph, network.lstm, inputs, state, architecture.window)
        inputs = graph.join([inputs, hidden])
    mean = _mlp(graph, network.head, inputs)
    action_dim = network.layout.action_dim
    if architecture.components > 1:
        width = architecture.chunk * action_dim
        mean = _likeliest_mean(graph, mean, architecture.components, width)
    if architecture.chunk == 1:
        return _restore(graph, network, mean), next_state
    steps = architecture.chunk_run
    actions = _restore(graph, network, mean.columns(0, steps * action_dim).reshaped(action_dim))
    return actions.reshaped(steps * action_dim), next_state


def _restore(graph: PolicyGraph, network: PolicyNetwork, mean: Value) -> Value:
    action = mean * network.actions.scale + network.actions.mean
    if isinstance(network.actions, Compander):
        action = graph.node("Sinh", graph.node("Clip", action, -10, 10)) * network.actions.knee
    action = graph.node("Max", action, network.lowest)
    return graph.node("Min", action, network.highest)


def _features(graph: PolicyGraph, features: Features, observations: Value) -> Value:
    parts = [graph.node("MatMul", observations, features.projection)]
    if features.close_ups.shape[1]:
        parts.append(graph.node("Tanh", graph.node("MatMul", observations, features.close_ups)))
    if features.width > features.projection.shape[1] + features.close_ups.shape[1]:
        parts += derived_features(features.layout, lambda i: observations.columns(i, i + 1))
    scales = features.standardiser
    standardised = (graph.join(parts) - scales.mean) / scales.scale
    return graph.node("Clip", standardised, -FEATURE_LIMIT, FEATURE_LIMIT)


def _mlp(graph: PolicyGraph, layers: nn.Sequential, values: Value) -> Value:
    for layer in layers:
        if isinstance(layer, nn.Linear):
            values = _linear(graph, values, layer.weight, layer.bias)
        else:
            values = graph.node(ACTIVATIONS[type(layer)], values)
    return values


def _linear(graph: PolicyGraph, values: Value, weight: Tensor, bias: Tensor) -> Value:
    return graph.node("Gemm", values, weight, bias, transB=1)


def _lstm_step(
    graph: PolicyGraph, lstm: nn.LSTM, inputs: Value, state: Value, window: int
) -> tuple[Value, Value]:
    """The LSTM's output, and its next state, which is all zeros after each `window` steps."""
    size = lstm.hidden_size
    weights = dict(lstm.named_parameters())
    hidden = state.columns(0, size)
    cell = state.columns(size, 2 * size)
    steps = state.columns(2 * size, 2 * size + 1) + 1

    gates = _linear(graph, inputs, weights["weight_ih_l0"], weights["bias_ih_l0"])
    gates += _linear(graph, hidden, weights["weight_hh_l0"], weights["bias_hh_l0"])
    input_gate, forget_gate, candidate, output_gate = (
        graph.node(activation, gates.columns(index * size, (index + 1) * size))
        for index, activation in enumerate(("Sigmoid", "Sigmoid", "Tanh", "Sigmoid"))
    )
    cell = forget_gate * cell + input_gate * candidate
    hidden = output_gate * graph.node("Tanh", cell)

    is_within_window = graph.node("Less", steps, window)
    return hidden, graph.node("Where", is_within_window, graph.join([hidden, cell, steps]), 0)


def _likeliest_mean(graph: PolicyGraph, outputs: Value, components: int, width: int) -> Value:
    """Each component has a logit and then a mean."""
    mixture = outputs.reshaped(components, 1 + width)
    likeliest = graph.node("ArgMax", mixture.columns(0, 1), axis=1, keepdims=0)
    return graph.node("GatherND", mixture.columns(1, 1 + width), likeliest, batch_dims=1)
