"""Turn a torch policy into the content of `policy.onnx`."""

import io
import warnings

import onnx
import torch
from torch import Tensor, nn

from arm_core.policy.networks import GaussianPolicy
from arm_core.policy.policy_file import FORMAT_VERSION, NO_BETA, BetaChoice
from arm_core.spaces.layout import Layout

INPUTS, OUTPUTS = ["obs", "beta", "state"], ["action", "next_state"]


class _Graph(nn.Module):
    """The file's signature, round a policy that has neither β nor memory."""

    def __init__(self, policy: GaussianPolicy) -> None:
        super().__init__()
        self.policy = policy

    def forward(self, obs: Tensor, beta: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        # The exporter drops any input that the graph does not read.
        return self.policy(obs), state + 0 * beta


def export_policy(policy: GaussianPolicy, layout: Layout, task: str) -> bytes:
    return export_graph(_Graph(policy), 1, layout, task, NO_BETA)


def export_graph(
    graph: nn.Module, state_dim: int, layout: Layout, task: str | None, beta: BetaChoice
) -> bytes:
    """`graph` maps `INPUTS` to `OUTPUTS`, with a row for each arm."""
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter takes milliseconds, so every new best policy can be saved.
        torch.onnx.export(
            graph,
            (torch.zeros(1, layout.obs_dim), torch.zeros(1, 1), torch.zeros(1, state_dim)),
            buffer,  # type: ignore[arg-type]
            input_names=INPUTS,
            output_names=OUTPUTS,
            dynamic_axes={name: {0: "arms"} for name in INPUTS + OUTPUTS},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    metadata = {
        "trgail_format_version": FORMAT_VERSION,
        "layout": layout.to_json(),
        "task": task or "",
        "state_dim": state_dim,
        "beta_default": beta.value,
        "beta_min": beta.low,
        "beta_max": beta.high,
        "beta_basis": beta.basis,
        "beta_reason": beta.reason,
        "sli": beta.sli,
    }
    onnx.helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    return model.SerializeToString()
