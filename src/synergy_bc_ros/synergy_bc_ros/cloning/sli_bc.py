"""Fit π(a | s, β) by maximum likelihood. Plain cloning is the same with β = 0 throughout."""

import copy
import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from arm_core.datasets.episode import Episode
from arm_core.policy.cloner import maximise_likelihood
from arm_core.policy.export import export_graph
from arm_core.policy.optimiser import Adam
from arm_core.policy.policy_file import NO_BETA, BetaChoice
from arm_core.support.arrays import Array
from arm_core.support.cores import usable_cores
from arm_core.support.errors import TrgailError
from arm_core.support.seeds import Stream, derive_seed
from synergy_bc_ros.cloning.clone_settings import CloneSettings
from synergy_bc_ros.cloning.network import ConditionedPolicy
from synergy_bc_ros.cloning.splitting import split

ROUND = 500  # updates between two measurements of the loss
MEASURED_STEPS = 4096
MOST_STEPS_FOR_SCALES = 1_000_000
# A second thread gains a fifth, and costs many times that if it has to wait for a busy core.
CORES_FOR_TWO_THREADS = 4


class Steps:
    """Episodes end to end, as the network takes them, on its device."""

    @torch.no_grad()
    def __init__(
        self, policy: ConditionedPolicy, episodes: Sequence[Episode], betas: Array
    ) -> None:
        self._window, self.device = policy.window, policy.lowest.device
        lengths = np.array([len(episode) for episode in episodes])
        observations, actions = (column.to(self.device) for column in _columns(episodes))
        beta = torch.tensor(betas.repeat(lengths), dtype=torch.float32, device=self.device)
        self._inputs = torch.cat([policy.features(observations), beta[:, None]], dim=1)
        self._actions = policy.actions(actions)
        self._last = torch.tensor(lengths.cumsum().repeat(lengths) - 1, device=self.device)
        self._offsets = torch.arange(self._window, device=self.device)[:, None]

    def draw(self, steps: int, generator: torch.Generator) -> tuple[Tensor, Tensor, Tensor | None]:
        """Inputs and actions (window, batch, ...), and which of them lie within their episode."""
        shape = (1, max(steps // self._window, 1))
        rows = torch.randint(len(self._last), shape, generator=generator, device=self.device)
        within = None
        if self._window > 1:
            last, rows = self._last[rows], rows + self._offsets
            within, rows = rows <= last, rows.minimum(last)
        inputs, actions = (
            column.index_select(0, rows.view(-1)).view(*rows.shape, -1)
            for column in (self._inputs, self._actions)
        )
        return inputs, actions, within


class Cloner(nn.Module):
    """Each round's random numbers follow from the seed alone, so resuming is exact."""

    def __init__(
        self, episodes: Sequence[Episode], betas: Array, settings: CloneSettings, seed: int
    ) -> None:
        super().__init__()
        threads = 2 if usable_cores() >= CORES_FOR_TWO_THREADS else 1
        torch.set_num_threads(min(torch.get_num_threads(), threads))
        self._settings, self._seed = settings, seed
        self._layout, self._task = episodes[0].layout, episodes[0].task
        self.updates = settings.updates_for(sum(map(len, episodes)))
        self.trained, held_out = split(len(episodes), settings.validation_share, seed)
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        observations, actions = _columns([episodes[index] for index in self.trained])
        stride = math.ceil(len(actions) / MOST_STEPS_FOR_SCALES)
        with torch.random.fork_rng([]):
            torch.manual_seed(derive_seed(seed, Stream.WEIGHTS))
            policy = ConditionedPolicy(self._layout, observations[::stride], actions, settings)
        self.policy = policy.to(device)
        self.optimiser = Adam(policy.parameters(), settings.weight_decay)
        self._parts = {
            name: Steps(policy, [episodes[index] for index in indices], betas[indices])
            for name, indices in (("training", self.trained), ("validation", held_out))
            if indices.size
        }
        # Without noise on β, the network would use it to tell each episode from the others.
        self._conditioned = bool(np.ptp(betas[self.trained]))
        position_control = self._layout.action_kind == "joint_delta"
        noise = [settings.noise_for(len(actions), position_control)] * policy.features.width
        self._noise = torch.tensor([*noise, settings.beta_noise * self._conditioned], device=device)

    def fit_round(
        self, done: int, check_stop: Callable[[], None] = lambda: None
    ) -> dict[str, float]:
        """Go on from `done` updates. Returns the count, and the negative log likelihoods."""
        s, updates = self._settings, range(done, min(done + ROUND, self.updates))
        generator = self._generator(Stream.CLONING, done)
        batch = partial(self._log_likelihood, self._parts["training"], s.batch, generator, True)
        maximise_likelihood(self.optimiser, batch, updates, self.updates, s.rate, check_stop)
        losses = {name: self._loss(steps) for name, steps in self._parts.items()}
        if not math.isfinite(losses["training"]):
            raise TrgailError("Cloning has diverged. Start a new run with a lower 'rate'.")
        return {"steps": updates.stop, **losses}

    def fit(self) -> None:
        for done in range(0, self.updates, ROUND):
            self.fit_round(done)

    def export(self, beta: BetaChoice = NO_BETA) -> bytes:
        graph = copy.deepcopy(self.policy).cpu()
        return export_graph(graph, graph.state_dim, self._layout, self._task, beta)

    def _log_likelihood(
        self, steps: Steps, count: int, generator: torch.Generator, noisy: bool
    ) -> Tensor:
        inputs, actions, within = steps.draw(count, generator)
        if noisy:
            noise = torch.randn(inputs.shape, generator=generator, device=steps.device)
            inputs.addcmul_(noise, self._noise)
        densities = self.policy.log_likelihood(inputs, actions)
        return densities.mean() if within is None else (densities * within).sum() / within.sum()

    @torch.no_grad()
    def _loss(self, steps: Steps) -> float:
        generator = self._generator(Stream.VALIDATION, 0)
        return -self._log_likelihood(steps, MEASURED_STEPS, generator, noisy=False).item()

    def _generator(self, stream: Stream, index: int) -> torch.Generator:
        generator = torch.Generator(self._noise.device)
        return generator.manual_seed(derive_seed(self._seed, stream, index))


def _columns(episodes: Sequence[Episode]) -> tuple[Tensor, Tensor]:
    observations = np.concatenate([episode.observations for episode in episodes])
    actions = np.concatenate([episode.actions for episode in episodes])
    return torch.from_numpy(observations), torch.from_numpy(actions)
