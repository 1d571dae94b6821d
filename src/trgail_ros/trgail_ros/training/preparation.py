"""Turn `train`'s options into a run folder. Whatever is wrong shows before anything is written."""

import glob
from dataclasses import asdict, replace
from pathlib import Path

from arm_core.runs.checkpoints import check_checkpoint
from arm_core.runs.folder import RunFolder
from arm_core.spaces.arm_interface import robot_mismatches
from arm_core.support.errors import InputError
from arm_core.support.lookup import (
    DEFAULT_TASK,
    HARDWARE_NAMES,
    STANDIN,
    STANDIN_TASK,
    profile_path,
)
from arm_sim_bridge.setups.task_loading import load_task
from arm_sim_bridge.tasks.task import Task
from synergy_bc_ros.sli.inspection import FEWEST_TO_JUDGE
from trgail_ros.jobs.arms import choose_arm
from trgail_ros.options.commands import Train
from trgail_ros.options.preset_files import preset_path
from trgail_ros.training.presets import load_replay_settings, load_settings
from trgail_ros.training.run_config import Demos, RunConfig

MIXED_BELOW = 0.8  # the share of demos that succeed


def prepare_run(options: Train) -> tuple[RunFolder, RunConfig]:
    if options.resume:
        return _reopen(options)
    task = load_task(options.task or (DEFAULT_TASK if options.robot is None else STANDIN_TASK))
    if options.robot is None:
        task.scene()  # which says so if there is none
    if options.demos is None and not task.shipped_demos.is_file():
        raise InputError(
            f"{task.name}: comes with no demos. Record some, and give them as --demos."
        )
    replays = (options.learner or ("ppo" if options.robot is None else "replay")) == "replay"
    presets, robot = _presets(options, replays), _robot(options)
    demos = Demos.check(options.demos or task.shipped_demos, options.demo_count, task.name, robot)
    config = RunConfig(
        task.name,
        options.seed or 0,
        demos,
        load_settings(task.name, presets, _alpha(options)),
        options.steps,
        options.success_topic,
        load_replay_settings(task.name, presets) if replays else None,
        robot,
        options.press,
        options.sli_weights == "on" if options.sli_weights else _gains_by_weights(task, demos),
    )
    _check_combination(config, options)
    return config.create_run(options.out), config


def _reopen(options: Train) -> tuple[RunFolder, RunConfig]:
    task = options.task and load_task(options.task).name
    stem = glob.escape(Path(task).stem) if task else "*"
    run = RunFolder(options.out) if options.out else RunFolder.newest(stem, "bc")
    stored = RunConfig.read(run)
    with run.locked():
        _refuse_changes(run, stored, replace(stored, task=task or stored.task))
        asked = _with_options(stored, options)
        _refuse_changes(run, stored, asked)
        _check_combination(asked, options)
        # The checkpoint is written first, so a run with neither has not begun.
        if run.checkpoint.exists() or run.policy.exists():
            check_checkpoint(run.checkpoint)
        if asked != stored:
            run.write_config(asdict(asked))
    return run, asked


def _with_options(stored: RunConfig, options: Train) -> RunConfig:
    """An option that is left out keeps the run's value."""
    demos, settings, replay = stored.demos, stored.settings, stored.replay
    if options.learner not in (None, "replay" if replay else "ppo"):
        raise InputError(f"The run was not started with --learner {options.learner}. Leave it out.")
    if demos:
        count = options.demo_count or (None if options.demos else demos.count)
        demos = Demos.check(options.demos or Path(demos.path), count, stored.task, stored.robot)
    if options.preset is not None:
        presets = _presets(options, bool(stored.replay))
        settings = load_settings(stored.task, presets)
        replay = replay and load_replay_settings(stored.task, presets)
    given: dict[str, object] = {
        "seed": options.seed,
        "steps": options.steps,
        "success_topic": options.success_topic,
    }
    flags = {
        "press": options.press or None,
        "sli_weights": options.sli_weights and options.sli_weights == "on",
    }
    given |= {"robot": _robot(options), "replay": replay, **flags}
    changes = {name: value for name, value in given.items() if value is not None}
    settings = replace(settings, **_alpha(options))  # type: ignore[arg-type]
    return replace(stored, demos=demos, settings=settings, **changes)  # type: ignore[arg-type]


def _refuse_changes(run: RunFolder, stored: RunConfig, asked: RunConfig) -> None:
    for name in stored.identity() | asked.identity():
        if (value := asked.identity().get(name)) != (before := stored.identity().get(name)):
            was = f"{name} {before}, not {value}"
            if name == "demos" and asked.demos:
                was = f"other demos than {asked.demos.path} now holds"
            raise InputError(
                f"{run.path}: was started with {was}. Resume it as it was, or start a new run."
            )


def _check_combination(config: RunConfig, options: Train) -> None:
    if options.no_ros and (config.success_topic or config.robot):
        raise InputError("This run's success or arm is reached over topics. Leave out --no-ros.")
    if config.replay is None and (config.robot or config.press):
        raise InputError(
            "PPO needs many simulated arms. With --robot or --press use --learner replay."
        )
    if options.remote and config.replay:
        raise InputError("--remote is for PPO's many arms. Leave it out.")
    if not options.no_ros:
        arm = choose_arm(config.robot, load_task(config.task), options.namespace, config.seed)
        if wrong := robot_mismatches(arm.layout, arm.profile):
            raise InputError(f"{config.robot}: {'; '.join(wrong)}. Choose another --task.")
        arm.nodes()
    if config.demos is None and not options.no_ros:
        raise InputError("An expert's shaped reward is on no topic. Resume it with --no-ros.")


def _gains_by_weights(task: Task, demos: Demos) -> bool:
    """Where they have been measured to help. On the paper's arm SLI often ranks demos wrongly."""
    mixed = demos.success is not None and demos.success < MIXED_BELOW
    return task.robot.takes_positions and mixed and demos.count >= FEWEST_TO_JUDGE


def _presets(options: Train, replays: bool) -> list[Path]:
    names = ["replay"] * replays + ([] if options.preset is None else [options.preset])
    return list(map(preset_path, names))


def _robot(options: Train) -> str | None:
    if options.robot is None or options.robot == STANDIN:
        return options.robot
    return options.robot if options.robot in HARDWARE_NAMES else str(profile_path(options.robot))


def _alpha(options: Train) -> dict[str, float]:
    return {} if options.alpha is None else {"alpha": options.alpha}
