"""Everything that decides a run's result, as its `config.yaml` stores it."""

from dataclasses import asdict, dataclass
from pathlib import Path

from arm_core.config_files import parse
from arm_core.datasets import digest
from arm_core.episode import Episode
from arm_core.errors import InputError
from arm_core.runs import RunFolder
from trgail_ros.demo_loading import load_demos
from trgail_ros.learning.settings import Settings
from trgail_ros.options import DemoOptions


@dataclass(frozen=True)
class Demos:
    """Which demos a run learns from. The digest is of their content, so the file may move."""

    path: str
    count: int
    digest: str
    success: float | None = None  # the share that end well, if the file says

    @classmethod
    def check(cls, path: Path, count: int | None, task: str) -> "Demos":
        episodes = _load_for_task(path, count, task)
        outcomes = [episode.outcome for episode in episodes]
        success = None if None in outcomes else outcomes.count(True) / len(outcomes)
        return cls(str(path.absolute()), len(episodes), digest(episodes), success)

    def load(self, task: str) -> list[Episode]:
        episodes = _load_for_task(Path(self.path), self.count, task)
        if digest(episodes) != self.digest:
            raise InputError(f"{self.path}: has changed since the run began. Restore it.")
        return episodes


@dataclass(frozen=True)
class RunConfig:
    task: str
    seed: int
    demos: Demos | None  # None trains an expert on the shaped reward
    settings: Settings
    steps: int | None = None  # None stops early, or at `settings.max_steps`
    success_topic: str | None = None

    @classmethod
    def read(cls, run: RunFolder) -> "RunConfig":
        content = run.read_config()
        if "method" in content:
            raise InputError(f"{run.path}: holds a cloning run. Resume it with `trgail bc`.")
        return parse(cls, content, run.config)

    def create_run(self, out: Path | None) -> RunFolder:
        stem = self.task if self.demos else f"expert-{self.task}"
        return RunFolder.create(out, stem, asdict(self))

    @property
    def budget(self) -> int:
        return self.settings.max_steps if self.steps is None else self.steps

    def identity(self) -> dict[str, object]:
        """What must stay the same for a checkpoint to belong to this run."""
        return {
            "task": self.task,
            "seed": self.seed,
            "demos": self.demos and self.demos.digest,
            "success topic": self.success_topic,
            **asdict(self.settings),
        }


def _load_for_task(path: Path, count: int | None, task: str) -> list[Episode]:
    episodes, _ = load_demos(DemoOptions(path, task=task))
    if count and count > len(episodes):
        raise InputError(f"{path}: holds {len(episodes)} demos, not {count}. Ask for fewer.")
    return episodes[:count]
