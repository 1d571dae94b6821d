"""π(a | s, β): an MLP, optionally behind an LSTM, with a Gaussian or a mixture of them."""

import math

import torch
from torch import Tensor, nn

from arm_core.policy.networks import Features, action_standardiser, gaussian_log_density, mlp
from arm_core.spaces.layout import Layout
from synergy_bc_ros.cloning.clone_settings import CloneSettings


class ConditionedPolicy(nn.Module):
    """The LSTM learns on windows of steps, so when it acts it starts afresh after each window."""

    lowest: Tensor
    highest: Tensor

    def __init__(
        self, layout: Layout, observations: Tensor, actions: Tensor, settings: CloneSettings
    ) -> None:
        super().__init__()
        # Only our own layouts say that a field of three values is a position.
        self.features = Features(layout, observations, offsets=layout.action_kind is not None)
        self.actions = action_standardiser(layout, actions)
        self.register_buffer("lowest", actions.amin(0))
        self.register_buffer("highest", actions.amax(0))
        self._components = settings.components if settings.head == "mixture" else 1
        self._action_dim, self._least_spread = layout.action_dim, settings.least_spread
        width = self.features.width + 1
        self.lstm, self.window, self.state_dim = None, 1, 1
        if settings.network == "lstm":
            self.lstm, self.window = nn.LSTM(width, settings.memory), settings.window
            self.state_dim = 2 * settings.memory + 1  # the last counts the window's steps
            width += settings.memory
        outputs = self._components * (layout.action_dim + 1)
        self.head = mlp([width, *settings.layers, outputs], "relu", output_gain=0.1)
        # A spread that followed the state would excuse the network from fitting the hard states.
        self.log_std = nn.Parameter(torch.zeros(self._components, layout.action_dim))

    def log_likelihood(self, inputs: Tensor, actions: Tensor) -> Tensor:
        """Of standardised actions, given features and β. Each is (window, batch, ...)."""
        if self.lstm:
            inputs = torch.cat([inputs, self.lstm(inputs)[0]], dim=-1)
        means, logits = self._mixture(inputs.flatten(0, 1))
        log_std = self.log_std.clamp(min=math.log(self._least_spread))
        densities = gaussian_log_density(actions.flatten(0, 1)[:, None], means, log_std)
        if self._components > 1:
            densities = (densities + logits.log_softmax(-1)).logsumexp(-1)
        return densities.view(actions.shape[:2])

    def forward(self, obs: Tensor, beta: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """The mean of the likeliest component, within the demos' range, and the next state."""
        inputs = torch.cat([self.features(obs), beta], dim=-1)
        if self.lstm:
            size, steps = self.lstm.hidden_size, state[:, -1:] + 1
            memory = state[None, :, :size], state[None, :, size:-1]
            _, (hidden, cell) = self.lstm(inputs[None], memory)
            inputs = torch.cat([inputs, hidden[0]], dim=-1)
            state = torch.cat([hidden[0], cell[0], steps], dim=-1) * (steps < self.window)
        means, logits = self._mixture(inputs)
        likeliest = logits.argmax(-1)[:, None, None].expand(-1, 1, self._action_dim)
        actions = self.actions.restore(means.gather(1, likeliest)[:, 0])
        return actions.clamp(self.lowest, self.highest), state

    def _mixture(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.head(inputs).view(-1, self._components, self._action_dim + 1)
        return outputs[..., 1:], outputs[..., 0]
