"""Expand studies into trials. Two studies that ask for the same trial share it."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import Any

from arm_core.support.errors import naming
from arm_core.support.lookup import TASK_NAMES, user_path
from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.algorithms.hyperparameters import Settings
from trgail_ros.options.preset_files import preset_path
from trgail_ros.sweeps.studies import Method, Study
from trgail_ros.training.presets import load_settings
from trgail_ros.training.run_config import Demos

WITHOUT_DEMOS = ("expert", "random", "sparse")


@dataclass(frozen=True)
class Trial:
    """One policy to train and evaluate."""

    task: str
    method: Method
    seed: int
    settings: Settings | None = None
    steps: int | None = None
    demos: Demos | None = None
    expert: "Trial | None" = None  # where the demos are still to be recorded
    expert_demos: int | None = None

    @cached_property
    def name(self) -> str:
        """Its folder. Whatever changes the result changes the name."""
        demos = self.expert.name if self.expert else self.demos and self.demos.digest
        settings = self.settings and asdict(self.settings)
        parts: list[object] = [settings, self.steps, demos, self.expert_demos]
        if self.task not in TASK_NAMES:
            parts += [self.task, load_task(self.task).digest]
        content = json.dumps(parts, sort_keys=True)
        digest = hashlib.sha256(content.encode()).hexdigest()[:10]
        return f"{Path(self.task).stem}-{self.method}-seed{self.seed}-{digest}"


@dataclass(frozen=True)
class Row:
    """A line of a study's table."""

    method: Method
    demos: int | None = None
    expert_steps: int | None = None
    variant: str = ""


Table = dict[tuple[Row, str], list[Trial]]
"""A row and a task, to one trial for each seed."""


def expand(study: Study, file: Path) -> Table:
    """Every preset, setting and demo file is checked here, before anything runs."""
    table: Table = {}
    variants = study.variants or {"": {}}
    for method, count, quality, variant, task in product(
        study.methods, study.demos, study.expert_steps, variants, study.tasks
    ):
        row = Row(method, count, quality, variant)
        if method in WITHOUT_DEMOS:
            expert_steps = quality if method == "expert" else None
            row = Row(method, None, expert_steps, variant if method == "sparse" else "")
        with naming(file):
            table[row, task] = [
                _trial(study, file.parent, row, variants[variant], task, seed)
                for seed in study.seeds
            ]
    return table


def _trial(
    study: Study, beside: Path, row: Row, changes: dict[str, Any], task: str, seed: int
) -> Trial:
    loaded = load_task(str(beside / user_path(task)) if Path(task).suffix else task)
    task, shipped = loaded.name, loaded.shipped_demos
    if row.method == "random":
        return Trial(task, "random", seed)
    expert_settings = load_settings(task, [preset_path("expert")])
    expert = Trial(task, "expert", seed, expert_settings, row.expert_steps)
    if row.method == "expert":
        return expert

    presets = [] if row.method == "trgail" else [preset_path(row.method)]
    presets += [] if study.preset is None else [preset_path(study.preset, beside)]
    alpha = {"gail": {"alpha": 1}, "sparse": {"alpha": 0}}.get(row.method, {})
    settings = load_settings(task, presets, changes | alpha)
    steps = 0 if row.method == "bc" else study.steps
    if row.method != "sparse" and study.source == "expert":
        return Trial(task, row.method, seed, settings, steps, None, expert, row.demos)
    # Sparse RL takes only the scales of states and actions from the shipped demos.
    own_file = row.method != "sparse" and study.source != "shipped"
    path = (
        beside / user_path(study.source.replace("{task}", Path(task).stem)) if own_file else shipped
    )
    return Trial(task, row.method, seed, settings, steps, _checked(path, row.demos, task))


_checked = cache(Demos.check)
