"""Behaviour cloning: fit a policy network to demonstrations by maximum likelihood."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from arm_core.datasets.episode import Episode
from arm_core.policy.network import PolicyNetwork
from arm_core.policy.optimiser import Adam
from arm_core.spaces.hand_view import HAND_VELOCITY
from arm_core.support.arrays import Array

# The hand's velocity gives away the last action, and a clone that copies that never corrects it.
VELOCITY_NOISE = 2.0


@dataclass(frozen=True)
class Schedule:
    """How a fit proceeds. Noise and spread are in standard deviations of the demos."""

    updates: int
    batch: int = 256  # steps
    learning_rate: float = 3e-3  # at the first update. It falls to 0 at the last.
    weight_decay: float = 0.0
    input_noise: float = 0.0  # keeps a few demos from being learned by heart
    beta_noise: float = 0.0  # keeps the network from using β to tell single episodes apart
    least_spread: float = 0.0


def stack_steps(episodes: Sequence[Episode]) -> tuple[Tensor, Tensor]:
    """All episodes' observations and actions, with a row for each step."""
    observations = np.concatenate([episode.observations for episode in episodes])
    actions = np.concatenate([episode.actions for episode in episodes])
    return torch.from_numpy(observations), torch.from_numpy(actions)


class DemoSteps:
    """Episodes end to end, as the network takes them, on its device."""

    @torch.no_grad()
    def __init__(
        self, policy: PolicyNetwork, episodes: Sequence[Episode], betas: Array | None = None
    ) -> None:
        """`betas` has one value for each episode, if the network takes β."""
        self.device = policy.lowest.device
        lengths = np.array([len(episode) for episode in episodes])
        observations, actions = stack_steps(episodes)
        self._inputs = policy.features(observations.to(self.device))
        if betas is not None:
            column = self._inputs.new_tensor(betas.repeat(lengths))[:, None]
            self._inputs = torch.cat([self._inputs, column], dim=1)
        self._actions = policy.actions(policy.clip(actions.to(self.device)))
        self._last_rows = torch.tensor(lengths.cumsum().repeat(lengths) - 1, device=self.device)
        self._window = policy.architecture.window

    def draw(self, steps: int, generator: torch.Generator) -> tuple[Tensor, Tensor, Tensor | None]:
        """Inputs and actions (window, batch, ...), and which of them lie within their episode."""
        shape = (1, max(steps // self._window, 1))
        rows = torch.randint(len(self._actions), shape, generator=generator, device=self.device)
        within = None
        if self._window > 1:
            last_rows = self._last_rows[rows]
            rows = rows + torch.arange(self._window, device=self.device)[:, None]
            within = rows <= last_rows
            rows = rows.minimum(last_rows)
        inputs = self._inputs.index_select(0, rows.view(-1)).view(*rows.shape, -1)
        actions = self._actions.index_select(0, rows.view(-1)).view(*rows.shape, -1)
        return inputs, actions, within


class Cloner(nn.Module):
    """It is a module, so that its `state_dict` holds the weights and the optimiser's state."""

    def __init__(self, policy: PolicyNetwork, steps: DemoSteps, schedule: Schedule) -> None:
        super().__init__()
        self.policy = policy
        self.steps = steps
        self.schedule = schedule
        self.optimiser = Adam(policy.parameters(), schedule.weight_decay)
        noise = [schedule.input_noise] * policy.features.width
        if policy.architecture.takes_beta:
            noise.append(schedule.beta_noise)
        self._noise = torch.tensor(noise, device=steps.device)
        if policy.layout.moves_hand:
            self._noise[policy.features.of_field(HAND_VELOCITY)] = VELOCITY_NOISE

    def fit(
        self,
        updates: range,
        generator: torch.Generator,
        check_stop: Callable[[], None] = lambda: None,
    ) -> None:
        """Make these updates, which are some or all of the schedule's."""
        schedule = self.schedule
        for update in updates:
            check_stop()
            inputs, actions, within = self.steps.draw(schedule.batch, generator)
            noise = torch.randn(inputs.shape, generator=generator, device=inputs.device)
            inputs += noise.mul_(self._noise)
            learning_rate = schedule.learning_rate * (1 - update / schedule.updates)
            self.optimiser.descend(self._loss(inputs, actions, within), learning_rate)

    @torch.no_grad()
    def measure_loss(self, steps: DemoSteps, count: int, generator: torch.Generator) -> float:
        """The negative log likelihood of `count` random steps, without noise."""
        return self._loss(*steps.draw(count, generator)).item()

    def _loss(self, inputs: Tensor, actions: Tensor, within: Tensor | None) -> Tensor:
        likelihoods = self.policy.log_likelihood(inputs, actions, self.schedule.least_spread)
        if within is None:
            return -likelihoods.mean()
        return -(likelihoods * within).sum() / within.sum()
