"""Clone in a prepared run folder, choose β, and write the policy and the report."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from rich.console import Console
from rich.progress import track

from arm_core.policy.policy_file import BetaChoice, Policy
from arm_core.runs.checkpoints import REMEDY, load_checkpoint, save_checkpoint
from arm_core.runs.evaluation import Evaluation
from arm_core.runs.folder import RunFolder
from arm_core.runs.tensorboard_log import TensorBoardLog
from arm_core.support.atomic_files import write_atomically
from arm_core.support.errors import InputError
from synergy_bc_ros.cloning.beta_choice import Supported
from synergy_bc_ros.cloning.sli_bc import ROUND, Cloner
from trgail_ros.training.clone_preparation import CloneJob
from trgail_ros.training.clone_report import write_report
from trgail_ros.training.history import Row
from trgail_ros.training.simulated_runs import make_env

CHOOSING_ARMS = 50


def clone(run: RunFolder, job: CloneJob, check_stop: Callable[[], None]) -> BetaChoice:
    with run.locked():
        cloner = Cloner(job.inspection.episodes, job.betas, job.settings, job.options.seed)
        losses = _fit(run, job, cloner, check_stop)
        choice, tried = job.settled_beta, dict[float, Evaluation]()
        if job.task and job.rolls_out:
            with Console(stderr=True).status("Choosing β by rollouts"):
                policy, env = Policy(cloner.export(choice)), make_env(job.task, CHOOSING_ARMS)
                supported = Supported(job.betas[cloner.trained])
                choice, tried = supported.by_rollouts(policy, env, job.options.seed, check_stop)
        choice = replace(choice, sli=job.inspection.kind) if choice.low < choice.high else choice
        write_atomically(run.policy, cloner.export(choice))
        write_report(run, job, choice, losses, tried)
    return choice


def _fit(
    run: RunFolder, job: CloneJob, cloner: Cloner, check_stop: Callable[[], None]
) -> list[Row]:
    identity, losses = job.config(), list[Row]()
    if run.checkpoint.exists():
        content = load_checkpoint(run.checkpoint)
        if content["identity"] != identity:
            raise InputError(f"{run.checkpoint}: is not of the run in config.yaml. {REMEDY}")
        cloner.load_state_dict(content["cloner"])
        losses = content["losses"]
    rounds = range(len(losses) * ROUND, cloner.updates, ROUND)
    with closing(TensorBoardLog(run.tensorboard)) as log:
        for done in track(rounds, "Cloning", console=Console(stderr=True)):
            started = time.perf_counter()
            losses.append(cloner.fit_round(done, check_stop))
            seconds = time.perf_counter() - started
            losses[-1]["samples_per_second"] = (
                (losses[-1]["steps"] - done) * job.settings.batch / seconds
            )
            content = {"identity": identity, "cloner": cloner.state_dict(), "losses": losses}
            save_checkpoint(run.checkpoint, content)
            log.add({"cloning": losses})
    return losses
