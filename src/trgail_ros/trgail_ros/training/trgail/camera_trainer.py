"""TRGAIL from pictures: the replay learner behind an encoder, which is refitted now and then.

The learner sees plain vectors. So its updates cost no more than they do with a tracker.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np
import torch
from torch import Tensor

from arm_core.datasets.episode import Episode
from arm_core.policy.encoder import PICTURE_SIZE
from arm_core.policy.export import export_behind_encoder
from arm_core.policy.graph_splitting import split_policy
from arm_core.policy.layers import seeded_generator, seeded_weights
from arm_core.policy.network import Architecture, PolicyNetwork
from arm_core.rollouts import Environment
from arm_core.rollouts.environment import innermost
from arm_core.runs.folder import RunFolder
from arm_core.runs.learner import State
from arm_core.support.arrays import Array
from arm_core.support.seeds import Stream
from arm_sim_bridge.setups.setup import ArmSetup
from trgail_ros.algorithms.sight import SeenSteps, Sight, SightSchedule
from trgail_ros.algorithms.starting_policy import new_policy
from trgail_ros.training.trgail.given_policy import GivenPolicy
from trgail_ros.training.trgail.picture_features import WithPictureFeatures
from trgail_ros.training.trgail.picture_log import PictureLog
from trgail_ros.training.trgail.replay_trainer import ReplayTrainer
from trgail_ros.training.trgail.run_config import RunConfig

PICTURES_FILE = "pictures.bin"
PREPARED_AT_ONCE = 128


class CameraTrainer(ReplayTrainer):
    """`env` and the demos have cameras. Every picture is kept, to be encoded anew after a refit."""

    def __init__(
        self,
        config: RunConfig,
        setup: ArmSetup,
        env: Environment,
        demos: Sequence[Episode],
        stored: State | None,
        folder: RunFolder,
    ) -> None:
        assert config.sight and setup.task
        torch.set_num_threads(1)
        self._sight_settings = config.sight
        self._seen_layout = env.layout
        self._demos = demos
        self._tracked_setup = setup.with_layout(setup.task.layout_on(setup.robot))
        self._start = split_policy(config.start.read_copy(folder)) if config.start else None
        size = self._start.picture_size if self._start else PICTURE_SIZE
        settings = config.settings
        architecture = Architecture(
            settings.policy_layers,
            settings.activation,
            settings.position_offsets,
            picture_size=size,
        )
        with seeded_weights(config.seed):
            bounds = (torch.tensor(env.lowest), torch.tensor(env.highest))
            self._sight = Sight(env.layout, demos, bounds, architecture)
        self._encoding_env = WithPictureFeatures(env, self._sight)

        # Of its own episodes: each one's observations without the features, and its actions.
        self._own_steps: list[dict[str, Tensor]] = []
        logged = 0
        if stored and stored["history"]["validations"]:
            self._sight.load_state_dict(stored["sight"])
            self._own_steps = stored["own_steps"]
            logged = stored["pictures"]
        else:
            stored = None  # It was stopped in its first step, which is then done again.
        example = self._prepare(demos[0], slice(1))[0]
        self._log = PictureLog(folder.path / PICTURES_FILE, example, logged)
        if not stored:
            self._log_demos()
        # The report shows the scene as the innermost environment measures it.
        self._reported_setup = setup.with_layout(innermost(env).layout.with_cameras(()))
        self._make_learner(config, stored)

    def work(self, check_stop: Callable[[], None]) -> None:
        if self.has_begun:
            super().work(check_stop)
            return
        self._learn_to_see(check_stop)
        self._keep_policy_unless_collapsed()

    def state(self) -> State:
        sight = self._sight.state_dict()
        own = {"sight": sight, "own_steps": self._own_steps, "pictures": len(self._log)}
        return super().state() | own

    def _make_learner(
        self, config: RunConfig, stored: State | None, start: PolicyNetwork | None = None
    ) -> None:
        """It is scaled to the demos' features, so it is made anew after the encoder's first fit."""
        demos = self._encoded_demos()
        super().__init__(config, self._reported_setup, self._encoding_env, demos, stored, start)

    def _learn_to_see(self, check_stop: Callable[[], None]) -> None:
        """From the demos. With --from it takes that policy's encoder, and imitates the rest."""
        settings = self._sight_settings
        if self._start:
            self._sight.set_encoder(self._start.encoder_weights)
        updates = settings.first_updates
        self._fit(updates, settings.learning_rate, check_stop, keep_encoder=bool(self._start))
        demos = self._encoded_demos()
        if self._start:
            content = self._start.behind_encoder
            given = GivenPolicy(content, self.config, self._tracked_setup, self._encoding_env)
            start = given.network(demos, check_stop)
        else:
            with seeded_weights(self.config.seed):
                start = new_policy(self._encoding_env, self.config.settings, demos)
            self._sight.hand_over(start)
        self._make_learner(self.config, None, start)

    def _explore(self) -> Episode | None:
        episode = super()._explore()
        if episode is not None:
            # An episode that the guard stopped has lost its last steps.
            pictures = self._encoding_env.episode_pictures[: len(episode) + 1]
            self._log.append(np.concatenate(pictures))
            rows = _all_observations(episode)[:, : self._seen_layout.obs_dim]
            steps = {"observations": torch.tensor(rows), "actions": torch.tensor(episode.actions)}
            if episode.intervened is not None:
                steps["intervened"] = torch.tensor(episode.intervened)
            self._own_steps.append(steps)
        return episode

    def _learn_from(self, episode: Episode) -> None:
        settings = self._sight_settings
        if settings.refits_after(len(self._own_steps)):
            outcomes = [row["success"] for row in self.history.iterations] + [episode.outcome]
            own = list(map(self._own_episode, self._own_steps, outcomes))
            self._fit(settings.refit_updates, settings.refit_learning_rate, own=own)
            observations = self._with_features([*self._demos, *own])[len(self._demos) :]
            self._algorithm.reobserve(self._encoded_demos(), observations)
        super()._learn_from(episode)

    def _fit(
        self,
        updates: int,
        learning_rate: float,
        check_stop: Callable[[], None] = lambda: None,
        own: Sequence[Episode] = (),
        keep_encoder: bool = False,
    ) -> None:
        episodes = [*self._demos, *own]
        rows = np.concatenate([np.arange(rows.start, rows.stop - 1) for rows in _rows_of(episodes)])
        steps = SeenSteps(self._log.read(), rows, episodes, len(self._demos))
        schedule = SightSchedule(
            updates, learning_rate, self._sight_settings.redrawing, keep_encoder
        )
        generator = seeded_generator(self.config.seed, Stream.CLONING, 1 + len(own))
        self._sight.fit(steps, schedule, generator, check_stop)

    def _own_episode(self, steps: dict[str, Tensor], outcome: float | bool | None) -> Episode:
        observations = steps["observations"].numpy()
        return Episode(
            self._seen_layout,
            observations[:-1],
            steps["actions"].numpy(),
            final_observation=observations[-1],
            outcome=bool(outcome),
            intervened=steps["intervened"].numpy() if "intervened" in steps else None,
        )

    def _log_demos(self) -> None:
        """No demo has a picture of its final observation, so the last one stands for that too."""
        for demo in self._demos:
            for start in range(0, len(demo), PREPARED_AT_ONCE):
                pictures = self._prepare(demo, slice(start, start + PREPARED_AT_ONCE))
                self._log.append(pictures)
            self._log.append(pictures[-1:])

    def _prepare(self, demo: Episode, steps: slice) -> Array:
        pictures = {name: seen[steps] for name, seen in demo.images.items()}
        return self._sight.encoder.prepare(pictures).numpy()

    def _with_features(self, episodes: Sequence[Episode]) -> list[Array]:
        """(T + 1, obs_dim) for each of the log's first episodes, by the encoder as it is now."""
        pictures = self._log.read()
        return [
            np.hstack([_all_observations(episode), self._sight.encode(pictures[rows])])
            for episode, rows in zip(episodes, _rows_of(episodes), strict=True)
        ]

    def _encoded_demos(self) -> list[Episode]:
        layout = self._encoding_env.layout
        return [
            replace(
                demo, layout=layout, observations=rows[:-1], final_observation=rows[-1], images={}
            )
            for demo, rows in zip(self._demos, self._with_features(self._demos), strict=True)
        ]

    def _export(self, policy: PolicyNetwork, first_observations: Array) -> bytes:
        # As a clone's does, its `act` takes the task's whole row and picks what it sees.
        origin = self._origin(self._tracked_setup, policy.layout, first_observations)
        encoder = self._sight.encoder
        return export_behind_encoder(policy, encoder, self._seen_layout, self.config.task, origin)


def _all_observations(episode: Episode) -> Array:
    final = episode.final_observation
    return np.vstack([episode.observations, episode.observations[-1] if final is None else final])


def _rows_of(episodes: Sequence[Episode]) -> list[slice]:
    """In the log, where each has a picture for its final observation too."""
    ends = accumulate((len(episode) + 1 for episode in episodes), initial=0)
    return [slice(start, end) for start, end in pairwise(ends)]
