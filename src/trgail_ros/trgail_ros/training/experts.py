"""Record demos: of a task's script, of a saved policy, or of an expert that is trained first."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.datasets.writing import check_new_file, save_episodes
from arm_core.rollouts import Act
from arm_core.support.errors import InputError
from arm_core.support.gymnasium_ids import with_arguments
from arm_core.support.lookup import DEFAULT_TASK, suits_task
from arm_core.support.seeds import Stream, derive_seed
from arm_core.support.stopping import catching_signals
from arm_sim_bridge.setups.setup import ArmSetup, Setup, resolve_setup
from arm_sim_bridge.setups.standin_variation import read_variation
from trgail_ros.options import Expert
from trgail_ros.training.evaluating.policy_setup import policy_in_simulation
from trgail_ros.training.evaluating.simulated_episodes import record_in_simulation


@dataclass(frozen=True)
class Demonstrator:
    setup: Setup
    start_episode: Callable[[], Act]
    description: str
    default_out: Path


def record_expert(options: Expert) -> tuple[Path, list[Episode]]:
    """Returns the file that it wrote, and the demos in it."""
    if options.out:
        check_new_file(options.out)
    variation = read_variation(options.vary) if options.vary else None
    demonstrator = _demonstrator(options)
    out = options.out or demonstrator.default_out
    check_new_file(out)
    demos = record_in_simulation(
        _with_cameras(demonstrator.setup, options),
        demonstrator.start_episode,
        options.episodes,
        options.seed,
        variation=variation,
        scratch_folder=next(folder for folder in out.absolute().parents if folder.is_dir()),
    )
    save_episodes(out, demos, f"{demonstrator.description} in simulation, seed {options.seed}")
    return out, demos


def _with_cameras(setup: Setup, options: Expert) -> Setup:
    """Those that are asked for, beside any that the demonstrator looks through."""
    if not options.cameras:
        return setup
    if not isinstance(setup, ArmSetup):
        raise InputError(f"{setup.task_name}: has no simulated cameras. Leave out --cameras.")
    asked = setup.with_cameras(options.cameras, options.picture_size).layout.cameras
    cameras = {camera.name: camera for camera in asked}
    for camera in setup.layout.cameras:
        if options.picture_size and cameras.get(camera.name, camera) != camera:
            cause = f"needs pictures of shape {camera.shape} from '{camera.name}'"
            raise InputError(f"{options.policy}: {cause}. Leave out --picture-size.")
        cameras[camera.name] = camera
    return setup.with_layout(setup.layout.with_cameras(cameras.values()))


def _demonstrator(options: Expert) -> Demonstrator:
    path = options.policy
    if path is None:
        task = with_arguments(options.task or DEFAULT_TASK, options.task_args)
        setup = resolve_setup(task, None, options.arm)
        if isinstance(setup, ArmSetup):
            setup.check_runnable()
        _with_cameras(setup, options)  # A wrong name is refused before an expert is trained.
        if isinstance(setup, ArmSetup) and setup.task and setup.task.has_script:
            return _script(setup, options)
    if options.skill is not None:
        raise InputError("--skill is for a task's script, and none runs here. Leave it out.")
    if path is None:
        path = _train_expert(setup, options)

    policy, policy_setup = policy_in_simulation(path, options.task, options.arm, options.task_args)
    if policy.task and options.task and not suits_task(policy.task, str(policy_setup.task_name)):
        raise InputError(f"{path}: is for {policy.task}, not {options.task}. Leave out --task.")
    folder = path if path.is_dir() else path.parent
    description = "recorded from a trained policy"
    return Demonstrator(policy_setup, policy.start_episode, description, folder / "demos.hdf5")


def _script(setup: ArmSetup, options: Expert) -> Demonstrator:
    from arm_sim_bridge.teleop.scripted_operator import ScriptedArms

    task = setup.task
    assert task
    if options.steps is not None:
        raise InputError(f"{task.name} has a script, so nothing is trained. Use --skill.")
    skill = 1 if options.skill is None else options.skill
    rng = np.random.default_rng(derive_seed(options.seed, Stream.EXPLORATION))
    return Demonstrator(
        setup,
        lambda: ScriptedArms(task, skill, rng),
        f"scripted at skill {skill:g}",
        Path(f"{Path(task.name).stem}-demos.hdf5"),
    )


def _train_expert(setup: Setup, options: Expert) -> Path:
    """With PPO on the task's shaped reward. Only this way of making demos needs torch."""
    from trgail_ros.options.preset_files import preset_path
    from trgail_ros.training.trgail.plan import TrainingPlan
    from trgail_ros.training.trgail.presets import load_settings
    from trgail_ros.training.trgail.run_config import RunConfig, stored_arm_name

    task = setup.task
    assert task
    settings = load_settings(task, [preset_path("expert")])
    config = RunConfig(
        task.name,
        options.seed,
        None,
        settings,
        options.steps,
        task_digest=task.digest,
        arm=stored_arm_name(options.arm),
    )
    folder = TrainingPlan(config, setup, demos=None, out=None).open_folder("as an expert")
    with catching_signals() as stop:
        from trgail_ros.training.trgail.running import run_trgail, simulated_env

        result = run_trgail(folder, config, setup, [], simulated_env(config, setup), stop)
    print(result.summary)
    stop.check()
    return result.policy
