"""The sweep file. docs/how-to/sweeps.md explains each key."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from arm_core.support.errors import InputError
from arm_core.support.lookup import is_gymnasium_id, short_name
from arm_core.support.settings_files import parse, read_yaml
from trgail_ros.options.rules import EPISODES, RECORDED_DEMOS, SEED, STEPS

MAX_RUNS = 20_000

Method = Literal["expert", "random", "bc", "gail", "sparse", "trgail"]
Seed = Annotated[int, Field(ge=SEED.low, le=SEED.high)]
Steps = Annotated[int, Field(ge=STEPS.low, le=STEPS.high)]
DemoCount = Annotated[int, Field(ge=RECORDED_DEMOS.low, le=RECORDED_DEMOS.high)]
NOT_EMPTY = Field(min_length=1)


@dataclass(frozen=True)
class Study:
    """One table: every combination of its lists."""

    tasks: Annotated[tuple[str, ...], NOT_EMPTY] = ("pusher",)
    methods: Annotated[tuple[Method, ...], NOT_EMPTY] = ("trgail",)
    demos: Annotated[tuple[DemoCount, ...], NOT_EMPTY] = (10,)
    seeds: Annotated[tuple[Seed, ...], NOT_EMPTY] = (0, 1, 2)
    source: str = "expert"
    expert_steps: Annotated[tuple[Steps | None, ...], NOT_EMPTY] = (None,)
    variants: dict[str, dict[str, Any]] = field(default_factory=dict)
    preset: str | None = None
    steps: Steps | None = None
    episodes: Annotated[int, Field(ge=EPISODES.low, le=EPISODES.high)] = 1000

    @property
    def _lists(self) -> list[tuple[object, ...]]:
        return [self.tasks, self.methods, self.demos, self.seeds, self.expert_steps]

    @property
    def runs(self) -> int:
        return math.prod(map(len, self._lists)) * max(len(self.variants), 1)

    def __post_init__(self) -> None:
        for values in self._lists:
            if len(set(values)) < len(values):
                raise InputError(f"{list(values)} repeats a value. List each once")
        if self.source != "expert" and self.expert_steps != (None,):
            raise InputError("'expert_steps' needs 'source: expert'. Leave one of them out")


def read_studies(path: Path) -> dict[str, Study]:
    """Top-level keys hold for every study. A file with no `studies` is one study."""
    shared = read_yaml(path)
    studies = shared.pop("studies", {"results": {}})
    if not (isinstance(studies, dict) and studies):
        raise InputError(f"{path}: 'studies' must give each study a name and 'key: value' lines.")
    result = {}
    for name, keys in studies.items():
        if not re.fullmatch(r"\w[\w -]{0,60}", str(name)) or not isinstance(keys, dict):
            raise InputError(
                f"{path}: study '{name}' needs a name of letters, digits, spaces and dashes, "
                "and 'key: value' lines."
            )
        source = f"{path}: {name}" if keys else path
        result[str(name)] = parse(Study, _as_lists(shared | keys), source, also=["studies"])
    if sum(study.runs for study in result.values()) > MAX_RUNS:
        raise InputError(f"{path}: asks for more than {MAX_RUNS:,} runs. Split it.")
    return result


def _as_lists(keys: dict[str, Any]) -> dict[str, Any]:
    """`tasks: pusher` means `tasks: [pusher]`."""
    lists = ("tasks", "methods", "demos", "seeds", "expert_steps")
    singles = [key for key in lists if key in keys and not isinstance(keys[key], list)]
    return keys | {key: [keys[key]] for key in singles}


def task_title(task: str) -> str:
    if is_gymnasium_id(task):
        return short_name(task)
    return Path(task).stem.replace("_", " ").capitalize()
