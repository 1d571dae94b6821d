"""Expand studies into trials. Two studies that ask for the same trial share it."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from arm_core.support.errors import InputError, naming
from arm_core.support.gymnasium_ids import is_gymnasium_id, with_arguments
from arm_core.support.lookup import TASK_NAMES, short_name, user_path
from arm_core.support.trust import trust
from arm_sim_bridge.setups.setup import ArmSetup, Setup, resolve_setup
from trgail_ros.algorithms.hyperparameters import Settings
from trgail_ros.options.preset_files import preset_path
from trgail_ros.sweeps.studies import Method, Study
from trgail_ros.training.trgail.presets import load_settings
from trgail_ros.training.trgail.run_config import DemoSource

FIXED_ALPHAS = {"gail": 1, "sparse": 0}  # No preset or variant may change these.


@dataclass(frozen=True)
class Trial:
    """One policy to train and evaluate. It names its task, since it is sent to other processes."""

    task: str
    task_digest: str
    method: Method
    seed: int
    settings: Settings | None = None
    steps: int | None = None
    demos: DemoSource | None = None
    expert: "Trial | None" = None  # whose demos are still to be recorded
    expert_demos: int | None = None

    @cached_property
    def name(self) -> str:
        """Its folder. Whatever changes the result changes the name."""
        demos = None
        if self.expert:
            demos = self.expert.name
        elif self.demos:
            demos = self.demos.digest
        settings = self.settings.identity() if self.settings else None
        parts: list[object] = [settings, self.steps, demos, self.expert_demos]
        if self.task not in TASK_NAMES:
            parts += [self.task, self.task_digest]
        digest = hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:10]
        return f"{short_name(self.task)}-{self.method}-seed{self.seed}-{digest}"


@dataclass(frozen=True)
class Row:
    """A line of a study's table."""

    method: Method
    demos: int | None = None
    expert_steps: int | None = None
    variant: str = ""


type Table = dict[tuple[Row, str], list[Trial]]
"""From a row and a task to one trial for each seed."""


def sweep_setup(task: str) -> Setup:
    """A task in a sweep's file counts as named by the user who runs that file."""
    trust(task)
    return resolve_setup(with_arguments(task))


def expand(study: Study, file: Path) -> Table:
    """Every preset, setting and demo file is checked here, before anything runs."""
    table: Table = {}
    variants = study.variants or {"": {}}
    with naming(file):
        makers = {task: _TrialMaker(study, file.parent, task) for task in study.tasks}
        for method, demos, expert_steps, variant, task in product(
            study.methods, study.demos, study.expert_steps, variants, study.tasks
        ):
            row = _row(method, demos, expert_steps, variant)
            changes = variants[variant]
            table[row, task] = [makers[task].trial(row, changes, seed) for seed in study.seeds]
    return table


def _row(method: Method, demos: int, expert_steps: int | None, variant: str) -> Row:
    """It leaves out what has no effect on the method."""
    match method:
        case "random":
            return Row(method)
        case "expert":
            return Row(method, expert_steps=expert_steps)
        case "sparse":
            return Row(method, variant=variant)
        case _:
            return Row(method, demos, expert_steps, variant)


class _TrialMaker:
    """For one task of one study. Paths are relative to `folder`."""

    def __init__(self, study: Study, folder: Path, task: str) -> None:
        self._study = study
        self._folder = folder
        is_file = Path(task).suffix and not is_gymnasium_id(task)
        self._setup = sweep_setup(str(folder / user_path(task)) if is_file else task)
        assert self._setup.task
        self._task = self._setup.task
        self._shipped_demos = (
            self._setup.task.shipped_demos if isinstance(self._setup, ArmSetup) else None
        )
        self._sources: dict[tuple[Path, int | None], DemoSource] = {}

    def trial(self, row: Row, changes: dict[str, Any], seed: int) -> Trial:
        study = self._study
        task = self._task
        trial = Trial(task.name, task.digest, row.method, seed)
        if row.method == "random":
            return trial
        expert_settings = load_settings(task, [preset_path("expert")])
        expert = replace(trial, method="expert", settings=expert_settings, steps=row.expert_steps)
        if row.method == "expert":
            return expert

        steps = 0 if row.method == "bc" else study.steps
        trial = replace(trial, settings=self._settings(row.method, changes), steps=steps)
        if row.method == "sparse":
            return replace(trial, demos=self._demos_for_scales())
        if study.source == "expert":
            return replace(trial, expert=expert, expert_demos=row.demos)
        return replace(trial, demos=self._demos(self._source_path(), row.demos))

    def _settings(self, method: Method, changes: dict[str, Any]) -> Settings:
        presets = [] if method == "trgail" else [preset_path(method)]
        if self._study.preset is not None:
            presets.append(preset_path(self._study.preset, self._folder))
        if method in FIXED_ALPHAS:
            changes = changes | {"alpha": FIXED_ALPHAS[method]}
        return load_settings(self._task, presets, changes)

    def _demos_for_scales(self) -> DemoSource | None:
        """Sparse RL takes only the scales of observations and actions from demos.

        With none, it takes them from random actions.
        """
        if self._shipped_demos and self._shipped_demos.is_file():
            return self._demos(self._shipped_demos, None)
        if self._study.source in ("expert", "shipped"):
            return None
        return self._demos(self._source_path(), None)

    def _source_path(self) -> Path:
        if self._study.source == "shipped":
            if self._shipped_demos is None:
                raise InputError(f"{self._task.name}: comes with no demos. Give another 'source'.")
            return self._shipped_demos
        source = self._study.source.replace("{task}", short_name(self._task.name))
        return self._folder / user_path(source)

    def _demos(self, path: Path, count: int | None) -> DemoSource:
        if (path, count) not in self._sources:
            self._sources[path, count], _ = DemoSource.read(path, self._setup, count)
        return self._sources[path, count]
