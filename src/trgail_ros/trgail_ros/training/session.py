"""Train in a prepared run folder, with the progress bar, the logs and the report."""

from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from arm_core.runs.folder import RunFolder
from arm_core.runs.tensorboard_log import TensorBoardLog
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.setups.gymnasium_envs import ArmVectorEnv
from arm_sim_bridge.sim.late_press import LatePress
from trgail_ros.training.history import History
from trgail_ros.training.loop import Trainer
from trgail_ros.training.next_commands import command_line, shown
from trgail_ros.training.progress import TrainingProgress
from trgail_ros.training.replay_loop import ReplayTrainer
from trgail_ros.training.run_config import RunConfig

MakeEnv = Callable[[str, int], Any]
"""From a task's name and a number of arms."""
Watch = Callable[[History, int], None]
"""Is shown the history and the budget of steps, whenever the first has changed."""


def train(
    run: RunFolder,
    make_env: MakeEnv,
    stop: StopRequest,
    quiet: bool = False,
    watch: Watch | None = None,
) -> History:
    """Return at the end or on `stop`. A quiet run prints nothing and writes no report."""
    config = RunConfig.read(run)
    with run.locked():
        with closing(make_env(config.task, 1 if config.replay else config.settings.arms)) as env:
            if config.press and isinstance(env, ArmVectorEnv):
                env = LatePress(env)
            trainer = (
                ReplayTrainer(run, config, env) if config.replay else Trainer(run, config, env)
            )
            with (
                closing(TensorBoardLog(run.tensorboard)) as log,
                TrainingProgress(Path(config.task).stem, config.budget, quiet) as progress,
                suppress(KeyboardInterrupt),
            ):

                def on_change(history: History) -> None:
                    log.add({"training": history.iterations, "validation": history.validations})
                    progress.show(history)
                    if watch:
                        watch(history, config.budget)

                trainer.train(stop, on_change)
        if trainer.history.best and not quiet:
            from trgail_ros.training.report import write_report

            ending = "Interrupted" if stop.requested else "Learned" if trainer.learned else "Done"
            summary = _summary(ending, trainer.history, bool(config.replay))
            print(summary, flush=True)
            write_report(run, config, trainer.history, summary)
            print(f"Report: {shown(run.report)}", flush=True)
    return trainer.history


def say_what_next(run: RunFolder, stop: StopRequest, *options: str) -> None:
    if stop.requested:
        print(
            f"To go on: {command_line('train', '--resume', '--out', run.path, *options)}",
            flush=True,
        )
    if run.policy.exists():
        print(f"Next: {command_line('eval', run.policy)}", flush=True)


def _summary(ending: str, history: History, replays: bool) -> str:
    best = history.best
    if replays:
        return (
            f"{ending} after {history.steps:,} steps. Kept the policy of step {best['steps']:,}. "
            f"Of the {best['episodes']} episodes before it, "
            f"{best['success']:.0%} succeeded while exploring."
        )
    return (
        f"{ending} after {history.steps:,} steps. Kept the policy of step {best['steps']:,}: "
        f"{best['success']:.1%} success on {best['episodes']:,} validation episodes, "
        f"from {history.validations[0]['success']:.1%} at the start."
    )
