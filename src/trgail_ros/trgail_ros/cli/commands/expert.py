"""`trgail expert`."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from arm_core.datasets import save_episodes
from arm_core.datasets.writing import check_new_file
from arm_core.rollouts import Act
from arm_core.support.errors import InputError
from arm_core.support.lookup import DEFAULT_TASK
from arm_core.support.seeds import Stream, derive_seed
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.gymnasium_tasks.task import AnyTask, find_task
from arm_sim_bridge.setups.gymnasium_envs import ArmVectorEnv
from arm_sim_bridge.setups.task_loading import load_task
from arm_sim_bridge.tasks.task import Task
from trgail_ros.options.commands import Expert
from trgail_ros.options.preset_files import preset_path
from trgail_ros.training.next_commands import command_line
from trgail_ros.training.presets import load_settings
from trgail_ros.training.run_config import RunConfig
from trgail_ros.training.simulated_runs import load_for_task, record


def run(options: Expert) -> None:
    if options.out:
        check_new_file(options.out)
    name = options.task or DEFAULT_TASK
    own = None if options.policy else load_task(name)
    task: AnyTask
    if own and own.has_script:
        if options.steps is not None:
            raise InputError(f"{own.name} has a script, so nothing is trained. Use --skill.")
        task, out = own, options.out or Path(f"{Path(own.name).stem}-demos.hdf5")
        check_new_file(out)
        skill = 1 if options.skill is None else options.skill
        start_episode, source = _scripted(own, skill, options.seed), f"scripted at skill {skill:g}"
    else:
        if options.skill is not None:
            raise InputError("--skill is for a task's script, and none runs here. Leave it out.")
        path = options.policy or _train_expert(load_task(name).name, options)
        policy, task = load_for_task(path, None)
        if options.task is not None and find_task(options.task).name != task.name:
            raise InputError(f"{path}: is for {task.name}, not {options.task}. Leave out --task.")
        out = options.out or (path if path.is_dir() else path.parent) / "demos.hdf5"
        start_episode, source = policy.start_episode, "recorded from a trained policy"
    demos = record(start_episode, task, options.episodes, options.seed)
    save_episodes(out, demos, f"{source} in simulation, seed {options.seed}")
    successes = sum(bool(demo.outcome) for demo in demos)
    print(f"Recorded {len(demos)} demos, of which {successes} succeed, in {out}.")
    print(f"Next: {command_line('train', '--task', task.name, '--demos', out)}")


def _scripted(task: Task, skill: float, seed: int) -> Callable[[], Act]:
    from arm_sim_bridge.teleop.scripted_operator import ScriptedArms

    rng = np.random.default_rng(derive_seed(seed, Stream.EXPLORATION))
    return lambda: ScriptedArms(task, skill, rng)


def _train_expert(task: str, options: Expert) -> Path:
    settings = load_settings(task, [preset_path("expert")])
    folder = RunConfig(task, options.seed, None, settings, options.steps).create_run(None)
    print(f"Training an expert for {task} into {folder.path}.", file=sys.stderr)
    stop = StopRequest.on_signals()
    from trgail_ros.training.session import train

    train(folder, ArmVectorEnv, stop)
    stop.release()
    stop.check()
    return folder.policy
