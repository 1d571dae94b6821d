"""Fit π(action | observation, β). Plain cloning is the same with β = 0 for every episode."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch

from arm_core.datasets.episode import Episode
from arm_core.policy.cloner import Cloner, DemoSteps, Schedule, stack_steps
from arm_core.policy.encoder import Encoder
from arm_core.policy.layers import seeded_generator, seeded_weights
from arm_core.policy.network import Architecture, PolicyNetwork
from arm_core.policy.picture_store import PictureStore
from arm_core.runs.learner import Row, State
from arm_core.support.arrays import Array
from arm_core.support.cores import usable_cores
from arm_core.support.errors import TrgailError
from arm_core.support.seeds import Stream
from synergy_bc_ros.cloning.clone_settings import CameraCloneSettings, CloneSettings
from synergy_bc_ros.cloning.splitting import split
from synergy_bc_ros.cloning.step_weights import step_weights

UPDATES_PER_ROUND = 100
UPDATES_PER_MEASUREMENT = 500
MEASURED_STEPS = 4096
MEASURED_STEPS_WITH_PICTURES = 384
WIDE_SPREAD = 4.0  # of the demos' standard deviations, which is more than any fit learns
MOST_STEPS_FOR_SCALES = 1_000_000
# A second thread gains a fifth, and costs many times that if it has to wait for a busy core.
CORES_FOR_TWO_THREADS = 4


class Fit:
    """One network's fit, in rounds. Each is seeded by its number, so a fit resumes exactly."""

    def __init__(
        self,
        episodes: Sequence[Episode],
        betas: Array,
        settings: CloneSettings,
        seed: int,
        stored: State | None = None,
        store_pictures: Callable[[Encoder, Sequence[Episode]], PictureStore] = PictureStore,
    ) -> None:
        threads = 2 if usable_cores() >= CORES_FOR_TWO_THREADS else 1
        torch.set_num_threads(min(torch.get_num_threads(), threads))
        self._seed = seed
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")

        trained, held_out = split(len(episodes), settings.validation_share, seed)
        training = [episodes[index] for index in trained]
        self.policy = _network(training, settings, seed, stored).to(self._device)
        pictures = None
        weights = None
        self._measured_steps = MEASURED_STEPS
        if self.policy.encoder is not None:
            pictures = store_pictures(self.policy.encoder, episodes)
            weights = step_weights(training)
            self._measured_steps = MEASURED_STEPS_WITH_PICTURES
        self._steps = {"training": DemoSteps(self.policy, training, betas[trained], pictures)}
        if held_out.size:
            validation = [episodes[index] for index in held_out]
            self._steps["validation"] = DemoSteps(
                self.policy, validation, betas[held_out], pictures
            )

        position_control = self.policy.layout.commands_positions
        schedule = Schedule(
            updates=settings.updates_for(sum(map(len, episodes))),
            batch=settings.batch,
            learning_rate=settings.learning_rate,
            weight_decay=settings.weight_decay,
            input_noise=settings.input_noise_for(sum(map(len, training)), position_control),
            beta_noise=settings.beta_noise if np.ptp(betas[trained]) else 0.0,
            least_spread=settings.least_spread,
        )
        cloned_steps = self._steps["training"]
        if weights is not None:
            cloned_steps = DemoSteps(self.policy, training, betas[trained], pictures, weights)
        self._cloner = Cloner(self.policy, cloned_steps, schedule)
        self.total_updates = schedule.updates
        self.updates = 0
        self.losses: list[Row] = []
        if stored:
            self._cloner.load_state_dict(stored["weights"])
            self.updates = stored["updates"]
            self.losses = stored["losses"]

    @property
    def is_finished(self) -> bool:
        return self.updates == self.total_updates

    def state(self) -> State:
        weights = self._cloner.state_dict()
        return {"weights": weights, "updates": self.updates, "losses": self.losses}

    def run_round(self) -> None:
        updates = range(self.updates, min(self.updates + UPDATES_PER_ROUND, self.total_updates))
        generator = seeded_generator(self._seed, Stream.CLONING, updates.start, self._device)
        started = time.perf_counter()
        self._cloner.fit(updates, generator)
        seconds = time.perf_counter() - started
        self.updates = updates.stop
        if self.is_finished or self.updates % UPDATES_PER_MEASUREMENT == 0:
            speed = len(updates) * self._cloner.schedule.batch / seconds
            self.losses.append(
                {"steps": self.updates, "samples_per_second": speed} | self._measure()
            )

    def run_to_the_end(self) -> None:
        while not self.is_finished:
            self.run_round()

    def _measure(self) -> Row:
        """The negative log likelihoods and the actions' errors, each time of the same steps."""
        losses = {}
        for part, steps in self._steps.items():
            generator = seeded_generator(self._seed, Stream.VALIDATION, 0, self._device)
            losses[part] = self._cloner.measure_loss(steps, self._measured_steps, generator)
            generator = seeded_generator(self._seed, Stream.VALIDATION, 0, self._device)
            losses[f"{part}_error"] = self._action_error(steps, generator)
        if not math.isfinite(losses["training"]):
            raise TrgailError("Cloning has diverged. Start a new run with a lower 'rate'.")
        return losses

    @torch.no_grad()
    def _action_error(self, steps: DemoSteps, generator: torch.Generator) -> float:
        """Its root mean square, in standard deviations of the demos' actions.

        Under a fixed spread the likelihood gives just that, whichever the network is. The loss
        also depends on the learned spread, which narrows with the error on the training steps.
        """
        inputs, actions, within = steps.draw(self._measured_steps, generator)
        actions = actions[..., : self.policy.layout.action_dim]  # the first of a chunk
        likelihoods = self.policy.log_likelihood(inputs, actions, WIDE_SPREAD)
        if within is not None:
            likelihoods = likelihoods[within]
        half_square = -likelihoods.mean().item() / actions.shape[-1] - math.log(WIDE_SPREAD)
        return WIDE_SPREAD * math.sqrt(2 * max(half_square, 0))


def _network(
    episodes: Sequence[Episode], settings: CloneSettings, seed: int, stored: State | None
) -> PolicyNetwork:
    has_lstm = settings.network == "lstm"
    architecture = Architecture(
        layers=settings.layers,
        takes_beta=True,
        memory=settings.memory if has_lstm else 0,
        window=settings.window if has_lstm else 1,
        components=settings.components if settings.head == "mixture" else 1,
        output_gain=0.1,
    )
    if isinstance(settings, CameraCloneSettings):
        architecture = replace(
            architecture,
            chunk=settings.chunk,
            chunk_run=settings.steps_to_run,
            picture_size=settings.encoded_size,
            picture_shift=settings.picture_shift,
            pretrained=settings.encoder,
        )
    layout = episodes[0].layout
    observations, actions = stack_steps(episodes)
    bounds = (actions.amin(0), actions.amax(0))  # It never acts beyond the demos.
    if stored:
        weights = stored["weights"]
        return PolicyNetwork.from_checkpoint(layout, architecture, bounds, weights, "policy.")
    stride = math.ceil(len(actions) / MOST_STEPS_FOR_SCALES)
    with seeded_weights(seed):
        sample = observations[::stride]
        return PolicyNetwork.for_sample(layout, architecture, sample, actions, bounds)
