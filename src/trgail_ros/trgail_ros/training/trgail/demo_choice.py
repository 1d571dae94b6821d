"""Which demos a run of TRGAIL learns from."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from arm_core.support.errors import InputError
from arm_core.support.lookup import profile_name
from arm_sim_bridge.setups.setup import ArmSetup, Setup
from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.options import Train
from trgail_ros.training.demo_loading import LoadedDemos
from trgail_ros.training.next_commands import command_line
from trgail_ros.training.trgail.earlier_run import EarlierRun
from trgail_ros.training.trgail.run_config import DemoSource
from trgail_ros.training.trgail.start_source import other_arms_with_demos

type Demos = tuple[DemoSource, LoadedDemos]


def choose_demos(options: Train, setup: Setup, earlier: EarlierRun | None) -> Demos:
    """Those of --demos, or else the earlier run's, or else the task's shipped ones."""
    other_arms = other_arms_with_demos(setup, earlier.policy) if earlier else []
    setups = [setup, *other_arms]
    if options.demos:
        return read_demos(
            options.demos, setups, options.demo_count, options.exclude, options.cameras
        )
    assert setup.task_name
    inherited = earlier.demos(setup.task_name) if earlier else None
    if earlier and inherited:
        return _read_inherited(inherited, earlier, setups, options)
    if options.cameras:
        record = ("--task", setup.task_name, "--cameras", *options.cameras)
        remedy = f"Record some, as `{command_line('expert', *record)}` does, and give --demos."
        raise InputError(f"--cameras needs demos with pictures. {remedy}")
    path = _shipped_demos(setup, may_be_of_other_arm=bool(other_arms))
    if earlier:
        print(f"No demos of {earlier.path} were found, so the task's own serve.", file=sys.stderr)
    return read_demos(path, setups, options.demo_count, options.exclude, options.cameras)


def read_demos(
    path: Path,
    setups: Sequence[Setup],
    count: int | None,
    exclude: tuple[str, ...],
    cameras: tuple[str, ...],
) -> Demos:
    """In the layout of the first of the `setups` that they fit."""
    own, *others = setups
    try:
        return DemoSource.read(path, own, count, exclude, cameras)
    except InputError:
        for other in others:
            with suppress(InputError):
                return DemoSource.read(path, other, count, exclude, cameras)
        raise


def _read_inherited(
    inherited: DemoSource, earlier: EarlierRun, setups: Sequence[Setup], options: Train
) -> Demos:
    path = Path(inherited.path)
    if options.demo_count or options.exclude:
        exclude = options.exclude or inherited.exclude
        return read_demos(path, setups, options.demo_count, exclude, options.cameras)
    source, demos = read_demos(
        path, setups, inherited.count or None, inherited.exclude, options.cameras
    )
    if source.digest != inherited.digest:
        cause = f"learned from other demos than {path} now gives"
        raise InputError(f"{earlier.path}: {cause}. Name those to use with --demos.")
    return source, demos


def _shipped_demos(setup: Setup, may_be_of_other_arm: bool) -> Path:
    if isinstance(setup, ArmSetup) and setup.task:
        if not may_be_of_other_arm:
            _refuse_other_arm(setup)
        if setup.task.shipped_demos.is_file():
            return setup.task.shipped_demos
    remedy = "Record some, and give them as --demos."
    raise InputError(f"{setup.task_name}: comes with no demos. {remedy}")


def _refuse_other_arm(setup: ArmSetup) -> None:
    task = setup.task
    assert task
    if setup.has_other_arm and setup.robot.joint_names != load_task(task.name).robot.joint_names:
        arm = profile_name(setup.robot_path)
        record = command_line("expert", "--task", task.name, "--arm", arm)
        cause = f"comes with no demos of {task.other_arm}"
        raise InputError(
            f"{task.name}: {cause}. Record some with `{record}`, and give them as --demos."
        )
