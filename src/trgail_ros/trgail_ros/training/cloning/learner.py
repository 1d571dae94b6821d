"""Clone the demos, choose β, and make the policy file."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.policy.encoder import Encoder
from arm_core.policy.export import export_policy
from arm_core.policy.picture_store import PictureStore
from arm_core.policy.policy_file import BetaChoice, Policy
from arm_core.runs.evaluation import Evaluation
from arm_core.runs.folder import RunFolder
from arm_core.runs.learner import Curves, Learner, State, Status
from arm_sim_bridge.setups.setup import ArmSetup
from synergy_bc_ros.cloning.sli_bc import Fit
from trgail_ros.training.cloning.cloning_report import write_cloning_report
from trgail_ros.training.cloning.plan import CloningPlan

ARMS_FOR_CHOOSING = 50
ARMS_FOR_CHOOSING_WITH_PICTURES = 8  # Drawing them takes most of the time.
# The names of the fits, in the checkpoint and in TensorBoard.
CONDITIONED = "cloning"
PLAIN = "plain_cloning"


class CloningLearner(Learner):
    """With nothing to choose β by, plain cloning is fitted too, and acts at β = 0."""

    def __init__(
        self,
        plan: CloningPlan,
        stored: State | None,
        folder: RunFolder | None = None,
        check_stop: Callable[[], None] = lambda: None,
    ) -> None:
        """Pictures that are too many for memory are kept on the disk of `folder`."""
        self._plan = plan
        self._pictures: PictureStore | None = None

        def store_pictures(encoder: Encoder, episodes: Sequence[Episode]) -> PictureStore:
            if self._pictures is None:  # Both fits share one.
                disk = folder.path if folder else None
                self._pictures = PictureStore(encoder, episodes, disk, check_stop)
            return self._pictures

        betas = {CONDITIONED: plan.betas}
        if plan.needs_plain_cloning_too:
            betas[PLAIN] = np.zeros_like(plan.betas)
        stored_fits = stored["fits"] if stored else {}
        episodes = plan.episodes
        self._fits = {
            name: Fit(
                episodes,
                betas[name],
                plan.settings,
                plan.options.seed,
                stored_fits.get(name),
                store_pictures,
            )
            for name in betas
        }
        self._threads = ThreadPoolExecutor(len(self._fits))
        self.beta = plan.beta
        self._rollout_scores: dict[float, Evaluation] = {}
        self._policy_file: bytes | None = None

    @property
    def is_finished(self) -> bool:
        return self._policy_file is not None

    def work(self, check_stop: Callable[[], None]) -> None:
        unfinished = self._unfinished_fits()
        if unfinished:
            list(self._threads.map(Fit.run_round, unfinished))
            return
        plan = self._plan
        if plan.chooses_by_rollouts:
            self._choose_by_rollouts(check_stop)
        if self.beta.low < self.beta.high:
            self.beta = replace(self.beta, sli=plan.inspection.kind)
        self._policy_file = self._export(self.beta)

    def state(self) -> State:
        return {"fits": {name: fit.state() for name, fit in self._fits.items()}}

    def policy_file(self) -> bytes | None:
        return self._policy_file

    def curves(self) -> Curves:
        return {name: fit.losses for name, fit in self._fits.items()}

    def status(self) -> Status:
        done = min(fit.updates for fit in self._fits.values())
        total = self._fits[CONDITIONED].total_updates
        text = f"{done:,} of {total:,} updates"
        if self._plan.chooses_by_rollouts and done == total and not self.is_finished:
            text = "choosing β by rollouts"
        return Status("Cloning", done, total, text)

    def write_report(self, folder: RunFolder) -> None:
        acting_fit = self._fits.get(PLAIN, self._fits[CONDITIONED])
        write_cloning_report(folder, self._plan, self.beta, acting_fit.losses, self._rollout_scores)

    def close(self) -> None:
        self._threads.shutdown()

    def _choose_by_rollouts(self, check_stop: Callable[[], None]) -> None:
        plan = self._plan
        setup = plan.simulated
        assert setup
        policy = Policy(self._export(plan.beta))
        arms = ARMS_FOR_CHOOSING
        if policy.cameras:
            assert isinstance(setup, ArmSetup)
            policy.observe_within(setup.layout, setup.robot)
            arms = ARMS_FOR_CHOOSING_WITH_PICTURES
        with closing(setup.simulate(arms)) as env:
            self.beta, self._rollout_scores = plan.trained_betas.by_rollouts(
                policy, env, plan.options.seed, check_stop
            )

    def _unfinished_fits(self) -> list[Fit]:
        return [fit for fit in self._fits.values() if not fit.is_finished]

    def _export(self, beta: BetaChoice) -> bytes:
        plain = self._fits[PLAIN].policy if PLAIN in self._fits else None
        plan = self._plan
        return export_policy(
            self._fits[CONDITIONED].policy, plan.task_name, beta, plain, plan.origin
        )
