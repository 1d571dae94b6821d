"""Turn `train`'s options into a plan. Whatever is wrong shows before anything is written."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arm_core.datasets.episode import Episode
from arm_core.datasets.writing import save_episodes
from arm_core.policy.policy_file import Policy
from arm_core.runs.checkpoints import check_checkpoint
from arm_core.runs.folder import RunFolder
from arm_core.support.errors import InputError, naming
from arm_core.support.gymnasium_ids import is_gymnasium_id, is_same_id, with_arguments, words_of
from arm_core.support.lookup import (
    DEFAULT_TASK,
    STANDIN_TASK,
    task_file,
)
from arm_core.support.settings_files import to_plain
from arm_core.support.trust import over_stored_task
from arm_sim_bridge.setups.setup import ArmSetup, Setup, resolve_setup
from arm_sim_bridge.setups.standin_variation import read_variation
from synergy_bc_ros.sli.inspection import FEWEST_TO_JUDGE
from trgail_ros.options import Train
from trgail_ros.options.preset_files import preset_path
from trgail_ros.training.demo_loading import LoadedDemos
from trgail_ros.training.next_commands import shown
from trgail_ros.training.resuming import refuse_changes, refuse_edited_task
from trgail_ros.training.trgail.camera_rules import check_cameras
from trgail_ros.training.trgail.demo_choice import choose_demos, read_demos
from trgail_ros.training.trgail.earlier_run import EarlierRun, with_network_of
from trgail_ros.training.trgail.gymnasium_rules import refuse_options_of_arms
from trgail_ros.training.trgail.presets import (
    change_settings,
    load_replay_settings,
    load_settings,
    load_sight_settings,
)
from trgail_ros.training.trgail.run_config import (
    DemoSource,
    RunConfig,
    is_trgail_run,
    stored_arm_name,
)
from trgail_ros.training.trgail.start_source import keep_copy, other_arms_with_demos

MIXED_BELOW = 0.8  # the share of demos that succeed


@dataclass(frozen=True)
class TrainingPlan:
    config: RunConfig
    setup: Setup
    demos: LoadedDemos | None
    out: Path | None
    stored: RunConfig | None = None  # of the run in `out`, which is then resumed
    earlier: EarlierRun | None = None  # from which a new run starts

    @property
    def episodes(self) -> list[Episode]:
        return self.demos.episodes if self.demos else []

    def open_folder(self, where: str) -> RunFolder:
        """Make or update the run's folder, and say what is about to happen there."""
        config = self.config
        if self.stored is None:
            folder = config.create_folder(self.out)
            self._copy_from_earlier_run(folder)
        else:
            assert self.out
            folder = RunFolder(self.out)
            with folder.locked():
                if config != self.stored:
                    folder.write_config(to_plain(config))
        if self.demos:
            self.demos.print_notes()
        source = str(config.demos or "its shaped reward")
        if config.start:
            source = f"{shown(Path(config.start.path))} and {source}"
        print(f"Learning {config.task} from {source} into {folder.path}, {where}.", file=sys.stderr)
        return folder

    def _copy_from_earlier_run(self, folder: RunFolder) -> None:
        """All that this run needs of it, so that it may be deleted."""
        if self.earlier is None:
            return
        keep_copy(folder, self.earlier.content)
        source = self.config.demos
        if source and self.earlier.holds(Path(source.path)):
            path = folder.path.absolute() / "start-demos.hdf5"
            save_episodes(path, self.episodes)
            copied = replace(source, path=str(path), exclude=())
            folder.write_config(to_plain(replace(self.config, demos=copied)))


def plan_training(options: Train) -> TrainingPlan:
    plan = _plan_resuming(options) if options.resume else _plan_new_run(options)
    _check_combination(plan.config, options)
    _check_scripted_takeovers(plan, options)
    setup = plan.setup
    check_cameras(plan.config, setup)
    if isinstance(setup, ArmSetup):
        if plan.config.settings.actions == "hand":
            setup.require_hand()
        if options.vary and setup.task and plan.config.settings.vary:
            with naming(options.vary):
                setup.task.check_variation(plan.config.settings.vary)
    return plan


def _check_setup(setup: Setup, options: Train) -> None:
    if isinstance(setup, ArmSetup):
        setup.check_runnable()
    else:
        refuse_options_of_arms(setup.task_name, options)


def _plan_new_run(options: Train) -> TrainingPlan:
    earlier = EarlierRun(options.from_) if options.from_ else None
    if earlier:
        options = earlier.complete(options)
    default_task = STANDIN_TASK if options.robot or options.arm else DEFAULT_TASK
    task_name = with_arguments(options.task or default_task, options.task_args)
    setup = resolve_setup(task_name, options.robot, options.arm)
    _check_setup(setup, options)
    task = setup.task
    assert task
    learner = options.learner or (
        "replay" if options.robot or options.cameras or options.success else "ppo"
    )
    if options.cameras and isinstance(setup, ArmSetup):
        setup = setup.without_tracker()
    presets = _presets(options, learner == "replay", bool(options.cameras))
    settings = load_settings(task, presets)
    if earlier:
        earlier.require_fit(setup, options)
        setup = setup.seeing(earlier.policy.layout)
        settings = earlier.suit(settings)

    source, demos = choose_demos(options, setup, earlier)
    if options.cameras:
        setup = setup.seeing(demos.episodes[0].layout)
    config = RunConfig(
        task=task.name,
        seed=0,
        demos=source,
        settings=settings,
        replay=load_replay_settings(task, presets) if learner == "replay" else None,
        sli_weights=_gains_by_sli_weights(setup, source),
        task_digest=task.digest,
        start=earlier.source() if earlier else None,
        sight=load_sight_settings(task, presets) if options.cameras else None,
    )
    config = _with_given_options(config, options)
    return TrainingPlan(config, setup, demos, options.out, earlier=earlier)


def _plan_resuming(options: Train) -> TrainingPlan:
    """An option that is left out keeps the run's value."""
    folder = RunFolder(options.out) if options.out else _newest_run(options)
    stored = RunConfig.read(folder)
    if options.learner not in (None, "replay" if stored.replay else "ppo"):
        raise InputError(f"The run was not started with --learner {options.learner}. Leave it out.")
    if options.from_ and not (stored.start and stored.start.is_of(options.from_)):
        cause = f"was not started from {options.from_}"
        raise InputError(f"{folder.path}: {cause}. Leave out --from, or else --resume.")
    if is_gymnasium_id(stored.task):
        refuse_options_of_arms(stored.task, options)
    if options.task or options.task_args:
        task_name = over_stored_task(stored.task, options.task, options.task_args)
        options = replace(options, task=task_name, task_args=())
    asked = _with_given_options(stored, options)
    # First without the demos, which another task or robot would be blamed on.
    same_settings = replace(asked, settings=stored.settings)
    refuse_changes(folder, stored.identity(), same_settings.identity())

    with naming(folder.path):
        setup = resolve_setup(stored.task, stored.robot, stored.arm)
    _check_setup(setup, options)
    task = setup.task
    assert task
    refuse_edited_task(folder, task.name, stored.task_digest, task.digest)
    asked = replace(asked, task_digest=task.digest)

    if options.preset is not None:
        presets = _presets(options, stored.replay is not None, bool(stored.cameras))
        replay = load_replay_settings(task, presets) if stored.replay else None
        settings = change_settings(stored.settings, task, preset_path(options.preset))
        if stored.start:
            settings = with_network_of(stored.settings, settings)
        sight = load_sight_settings(task, presets) if stored.sight else None
        asked = replace(asked, settings=settings, replay=replay, sight=sight)
        asked = _with_given_options(asked, options)
    demos = None
    if stored.cameras and isinstance(setup, ArmSetup):
        setup = setup.without_tracker()
    if stored.demos:
        setups = [setup]
        if stored.start:
            setups += other_arms_with_demos(setup, Policy(stored.start.read_copy(folder)))
        options = replace(options, cameras=stored.cameras)
        source, demos = _read_demos_again(stored.demos, options, setups)
        if stored.cameras:
            setup = setup.seeing(demos.episodes[0].layout)
        asked = replace(asked, demos=source)
    refuse_changes(folder, stored.identity(), asked.identity())

    # The checkpoint is written before the policy, so a run with neither has not begun.
    if folder.checkpoint.exists() or folder.policy.exists():
        check_checkpoint(folder.checkpoint)
    return TrainingPlan(asked, setup, demos, folder.path, stored)


def _newest_run(options: Train) -> RunFolder:
    task = None if options.task is None else _stored_task_name(options.task)

    def is_wanted(config: dict[str, Any]) -> bool:
        stored = str(config.get("task"))
        return is_trgail_run(config) and (task in (None, stored) or _is_shorter(task, stored))

    return RunFolder.newest(is_wanted)


def _read_demos_again(
    stored: DemoSource, options: Train, setups: list[Setup]
) -> tuple[DemoSource, LoadedDemos]:
    count = options.demo_count or (None if options.demos else stored.count)
    exclude = options.exclude or stored.exclude
    path = options.demos or Path(stored.path)
    source, demos = read_demos(path, setups, count, exclude, options.cameras)
    is_same_choice = (source.path, source.count) == (stored.path, stored.count)
    if source.digest != stored.digest and stored.may_be_read_differently and is_same_choice:
        demos.notes.use(
            "This run began with an earlier trgail, which read these demos differently."
        )
        return stored, demos  # Its checkpoint knows the demos by the old digest.
    return source, demos


def _with_given_options(config: RunConfig, options: Train) -> RunConfig:
    values: dict[str, Any] = {
        "seed": options.seed,
        "steps": options.steps,
        "takeover_seconds": options.takeover_seconds,
        "success_topic": options.success_topic,
        "robot": stored_arm_name(options.robot),
        "arm": stored_arm_name(options.arm),
        "cameras": options.cameras or None,
        "success": options.success and str(options.success.absolute()),
    }
    if options.task is not None:
        values["task"] = _stored_task_name(options.task)
    if options.press:
        values["press"] = True
    if options.sli_weights is not None:
        values["sli_weights"] = options.sli_weights == "on"
    settings: dict[str, Any] = {"alpha": options.alpha, "actions": options.actions}
    if options.vary and not (options.robot or config.robot):  # The stand-in reads it itself.
        settings["vary"] = read_variation(options.vary)
    given_settings = {name: value for name, value in settings.items() if value is not None}
    values["settings"] = replace(config.settings, **given_settings)
    return replace(config, **{name: value for name, value in values.items() if value is not None})


def _stored_task_name(task: str) -> str:
    return task if is_gymnasium_id(task) else str(task_file(task) or task)


def _is_shorter(task: str | None, stored: str) -> bool:
    """Whether it is the stored Gymnasium id with only some of its arguments."""
    return bool(task and is_same_id(task, stored) and set(words_of(task)) <= set(words_of(stored)))


def _presets(options: Train, replays: bool, sees: bool) -> list[Path]:
    presets = [preset_path("replay")] if replays else []
    if sees:
        presets.append(preset_path("cameras"))
    if options.preset is not None:
        presets.append(preset_path(options.preset))
    return presets


def _gains_by_sli_weights(setup: Setup, demos: DemoSource) -> bool:
    """Where they have been measured to help. On the paper's arm SLI often ranks demos wrongly."""
    are_mixed = demos.success is not None and demos.success < MIXED_BELOW
    takes_positions = isinstance(setup, ArmSetup) and setup.robot.takes_positions
    return takes_positions and are_mixed and demos.count >= FEWEST_TO_JUDGE


def _check_combination(config: RunConfig, options: Train) -> None:
    """These rules involve values that a resumed run has stored, so no option can carry them."""
    if options.no_ros and (config.success_topic or config.robot):
        raise InputError("This run's success or arm is reached over topics. Leave out --no-ros.")
    if config.replay is None and (config.robot or config.press):
        remedy = "With --robot or --press use --learner replay."
        raise InputError(f"PPO needs many simulated arms. {remedy}")
    if config.robot and config.settings.vary:
        raise InputError("Only a simulator can be varied. Leave 'vary' out of the --preset.")
    if config.replay and config.settings.vary and not (options.no_ros or config.robot):
        remedy = "Add --no-ros, or give --vary with --robot standin."
        raise InputError(f"The simulator of one arm over topics cannot be varied. {remedy}")
    if options.remote and config.replay:
        raise InputError("--remote is for PPO's many arms. Leave it out.")
    if config.demos is None and not options.no_ros:
        raise InputError("An expert's shaped reward is on no topic. Resume it with --no-ros.")


def _check_scripted_takeovers(plan: TrainingPlan, options: Train) -> None:
    config = plan.config
    if not config.takeover_seconds:
        return
    if not options.no_ros:
        raise InputError("This run has a scripted operator. Resume it with --no-ros.")
    if config.replay is None:
        raise InputError("Takeovers are of one arm. With --takeover-seconds use --learner replay.")
    if not (isinstance(plan.setup, ArmSetup) and plan.setup.task and plan.setup.task.has_script):
        remedy = "Leave out --takeover-seconds, or give the task a 'script'."
        raise InputError(f"{config.task}: has no script that an operator could follow. {remedy}")
