"""Behaviour cloning: fit a policy network to demonstrations by maximum likelihood."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from arm_core.datasets.episode import Episode
from arm_core.policy.network import PolicyNetwork
from arm_core.policy.optimiser import Adam, Muon
from arm_core.policy.picture_store import PictureStore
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


def demonstrated_rows(episodes: Sequence[Episode]) -> Array:
    """Which rows of `stack_steps` are to be imitated."""
    return np.concatenate([episode.demonstrated for episode in episodes])


class DemoSteps:
    """Episodes end to end, as the network takes them. Only demonstrated steps are drawn."""

    @torch.no_grad()
    def __init__(
        self,
        policy: PolicyNetwork,
        episodes: Sequence[Episode],
        betas: Array | None = None,
        pictures: PictureStore | None = None,
        weights: Array | None = None,
    ) -> None:
        """`betas` has one value for each episode, if the network takes β.

        `pictures` may be a store that holds these episodes already. Steps are drawn in proportion
        to their `weights`, or else evenly.
        """
        self.device = policy.lowest.device
        lengths = np.array([len(episode) for episode in episodes])
        observations, actions = stack_steps(episodes)
        self._inputs = policy.features(observations.to(self.device))
        if betas is not None:
            column = self._inputs.new_tensor(betas.repeat(lengths))[:, None]
            self._inputs = torch.cat([self._inputs, column], dim=1)
        self._actions = policy.actions(policy.clip(actions.to(self.device)))
        demonstrated = demonstrated_rows(episodes)
        self._last_rows = torch.tensor(_last_rows(lengths, demonstrated), device=self.device)
        if not demonstrated.all():
            weights = demonstrated if weights is None else weights * demonstrated
        self._window = policy.architecture.window
        self._chunk = policy.architecture.chunk
        self._shares_so_far = None
        if weights is not None:
            shares_so_far = weights.cumsum(dtype=float) / weights.sum(dtype=float)
            self._shares_so_far = torch.tensor(shares_so_far[:-1], device=self.device)
        self._policy = policy
        if policy.encoder is not None:
            self._pictures = pictures or PictureStore(policy.encoder, episodes)
            self._picture_rows = self._pictures.rows_of(episodes)

    def draw(
        self, steps: int, generator: torch.Generator, vary_pictures: bool = False
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        """Inputs and actions (window, batch, ...), and which of them lie within their episode."""
        rows = self._draw_rows((1, max(steps // self._window, 1)), generator)
        within = None
        if self._window > 1:
            last_rows = self._last_rows[rows]
            rows = rows + torch.arange(self._window, device=self.device)[:, None]
            within = rows <= last_rows
            rows = rows.minimum(last_rows)
        inputs = self._inputs_at(rows.view(-1), generator if vary_pictures else None)
        actions = self._actions_from(rows.view(-1))
        return inputs.view(*rows.shape, -1), actions.view(*rows.shape, -1), within

    def _draw_rows(self, shape: tuple[int, int], generator: torch.Generator) -> Tensor:
        if self._shares_so_far is None:
            return torch.randint(len(self._actions), shape, generator=generator, device=self.device)
        shares = torch.rand(shape, generator=generator, device=self.device, dtype=torch.float64)
        return torch.searchsorted(self._shares_so_far, shares)

    def _inputs_at(self, rows: Tensor, generator: torch.Generator | None) -> Tensor:
        inputs = self._inputs.index_select(0, rows)
        if self._policy.encoder is None:
            return inputs
        width = self._policy.features.width
        prepared = self._pictures[self._picture_rows[rows]]
        features = self._policy.with_pictures(inputs[:, :width], prepared, generator)
        return torch.cat([features, inputs[:, width:]], dim=1)

    def _actions_from(self, rows: Tensor) -> Tensor:
        """A chunk that runs past the episode's end repeats the last action."""
        if self._chunk > 1:
            ahead = rows[:, None] + torch.arange(self._chunk, device=self.device)
            rows = ahead.minimum(self._last_rows[rows, None]).view(-1)
        return self._actions.index_select(0, rows)


def _last_rows(lengths: Array, demonstrated: Array) -> Array:
    """For each row, the last of its episode, or the last before the arm changed hands."""
    ends = np.union1d(lengths.cumsum() - 1, np.flatnonzero(np.diff(demonstrated)))
    return ends[np.searchsorted(ends, np.arange(len(demonstrated)))]


class Cloner(nn.Module):
    """It is a module, so that its `state_dict` holds the weights and the optimiser's state."""

    def __init__(self, policy: PolicyNetwork, steps: DemoSteps, schedule: Schedule) -> None:
        super().__init__()
        self.policy = policy
        self.steps = steps
        self.schedule = schedule
        optimiser = Adam if policy.encoder is None else Muon
        self.optimiser = optimiser(policy.parameters(), schedule.weight_decay)
        noise = [schedule.input_noise] * policy.features.width + [0.0] * policy.picture_width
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
            inputs, actions, within = self.steps.draw(schedule.batch, generator, vary_pictures=True)
            noise = torch.randn(inputs.shape, generator=generator, device=inputs.device)
            inputs += noise.mul_(self._noise)
            learning_rate = schedule.learning_rate * (1 - update / schedule.updates)
            self.optimiser.descend(self._loss(inputs, actions, within), learning_rate)

    @torch.no_grad()
    def measure_loss(self, steps: DemoSteps, count: int, generator: torch.Generator) -> float:
        """The negative log likelihood of `count` random steps, without noise."""
        return self._loss(*steps.draw(count, generator)).item() / self.policy.architecture.chunk

    def _loss(self, inputs: Tensor, actions: Tensor, within: Tensor | None) -> Tensor:
        likelihoods = self.policy.log_likelihood(inputs, actions, self.schedule.least_spread)
        if within is None:
            return -likelihoods.mean()
        return -(likelihoods * within).sum() / within.sum()
