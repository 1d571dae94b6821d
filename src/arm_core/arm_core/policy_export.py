"""Turn a torch policy into the content of `policy.onnx`."""

import io
import warnings

import onnx
import torch
from torch import Tensor, nn

from arm_core.layout import Layout
from arm_core.networks import GaussianPolicy
from arm_core.policy import FORMAT_VERSION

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
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        # The tracing exporter takes milliseconds, so every new best policy can be saved.
        torch.onnx.export(
            _Graph(policy),
            (torch.zeros(1, layout.obs_dim), torch.zeros(1, 1), torch.zeros(1, 1)),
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
        "task": task,
        "state_dim": 1,
        "beta_default": 0.0,
        "beta_min": 0.0,
        "beta_max": 0.0,
    }
    onnx.helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    return model.SerializeToString()
