"""Turn `train`'s options into a run folder. Whatever is wrong shows before anything is written."""

from dataclasses import asdict, replace
from pathlib import Path

from arm_core.checkpoints import check_checkpoint
from arm_core.errors import InputError
from arm_core.runs import RunFolder
from arm_sim_bridge.tasks import load_task
from trgail_ros.options import Train
from trgail_ros.training.presets import load_settings, preset_path
from trgail_ros.training.run_config import Demos, RunConfig


def prepare_run(options: Train) -> tuple[RunFolder, RunConfig]:
    if options.resume:
        return _reopen(options)
    task = load_task("pusher" if options.task is None else options.task)
    presets = [] if options.preset is None else [preset_path(options.preset)]
    config = RunConfig(
        task.name,
        options.seed or 0,
        Demos.check(options.demos or task.shipped_demos, options.demo_count, task.name),
        load_settings(task.name, presets, _alpha(options)),
        options.steps,
        options.success_topic,
    )
    _check_reward_source(config, options)
    return config.create_run(options.out), config


def _reopen(options: Train) -> tuple[RunFolder, RunConfig]:
    run = RunFolder(options.out) if options.out else RunFolder.newest(options.task or "*", "bc")
    stored = RunConfig.read(run)
    with run.locked():
        _refuse_changes(run, stored, replace(stored, task=options.task or stored.task))
        asked = _with_options(stored, options)
        _refuse_changes(run, stored, asked)
        _check_reward_source(asked, options)
        # The checkpoint is written first, so a run with neither has not begun.
        if run.checkpoint.exists() or run.policy.exists():
            check_checkpoint(run.checkpoint)
        if asked != stored:
            run.write_config(asdict(asked))
    return run, asked


def _with_options(stored: RunConfig, options: Train) -> RunConfig:
    """An option that is left out keeps the run's value."""
    demos, settings = stored.demos, stored.settings
    if demos:
        count = options.demo_count or (None if options.demos else demos.count)
        demos = Demos.check(options.demos or Path(demos.path), count, stored.task)
    if options.preset is not None:
        settings = load_settings(stored.task, [preset_path(options.preset)])
    given = {"seed": options.seed, "steps": options.steps, "success_topic": options.success_topic}
    changes = {name: value for name, value in given.items() if value is not None}
    settings = replace(settings, **_alpha(options))  # type: ignore[arg-type]
    return replace(stored, demos=demos, settings=settings, **changes)  # type: ignore[arg-type]


def _refuse_changes(run: RunFolder, stored: RunConfig, asked: RunConfig) -> None:
    for name, value in asked.identity().items():
        if value != (before := stored.identity()[name]):
            was = f"{name} {before}, not {value}"
            if name == "demos" and asked.demos:
                was = f"other demos than {asked.demos.path} now holds"
            raise InputError(
                f"{run.path}: was started with {was}. Resume it as it was, or start a new run."
            )


def _check_reward_source(config: RunConfig, options: Train) -> None:
    if options.no_ros and (config.success_topic or options.namespace or options.page):
        raise InputError(
            "With --no-ros there is no success topic, namespace or page. Leave it out."
        )
    if config.demos is None and not options.no_ros:
        raise InputError("An expert's shaped reward is on no topic. Resume it with --no-ros.")


def _alpha(options: Train) -> dict[str, float]:
    return {} if options.alpha is None else {"alpha": options.alpha}
