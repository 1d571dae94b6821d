"""Everything that decides a run's result, as its `config.yaml` stores it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arm_core.datasets.episode import Episode
from arm_core.datasets.loading import digest
from arm_core.runs.folder import RunFolder
from arm_core.support.errors import InputError
from arm_core.support.lookup import STANDIN, profile_name, profile_path, short_name
from arm_core.support.settings_files import parse, to_plain
from arm_sim_bridge.setups.setup import Setup
from trgail_ros.algorithms.hyperparameters import ReplaySettings, Settings
from trgail_ros.algorithms.sight_settings import SightSettings
from trgail_ros.options import DemoOptions
from trgail_ros.training.demo_loading import LoadedDemos, load_demos
from trgail_ros.training.trgail.start_source import StartSource


@dataclass(frozen=True)
class DemoSource:
    """Which demos a run learns from. The digest is of their content, so the file may move."""

    path: str
    count: int
    digest: str
    success: float | None = None  # the share that end well, if the file says
    exclude: tuple[str, ...] = ()
    digest_is_of_format_1: bool = False  # whose readers gave other values for some recordings

    @classmethod
    def read(
        cls,
        path: Path,
        setup: Setup,
        count: int | None = None,
        exclude: tuple[str, ...] = (),
        cameras: tuple[str, ...] = (),
    ) -> tuple["DemoSource", LoadedDemos]:
        """The first `count` demos in the set-up's layout, and their description."""
        loaded = load_demos(DemoOptions(path, exclude=exclude, cameras=cameras), setup)
        if count and count > len(loaded.episodes):
            raise InputError(
                f"{path}: holds {len(loaded.episodes)} demos, not {count}. Ask for fewer."
            )
        episodes = loaded.episodes[:count]
        outcomes = [episode.outcome for episode in episodes]
        success = None if None in outcomes else outcomes.count(True) / len(outcomes)
        source = cls(str(path.absolute()), len(episodes), digest(episodes), success, exclude)
        return source, LoadedDemos(episodes, loaded.notes)

    def __str__(self) -> str:
        return "1 demo" if self.count == 1 else f"{self.count} demos"

    @property
    def may_be_read_differently(self) -> bool:
        """HDF5 files give the values that they always gave. Bags and LeRobot's folders may not."""
        is_hdf5 = Path(self.path).suffix.lower() in (".hdf5", ".h5")
        return self.digest_is_of_format_1 and not is_hdf5

    def check(self, episodes: Sequence[Episode]) -> None:
        if digest(episodes) != self.digest:
            raise InputError(f"{self.path}: has changed since the run began. Restore it.")


@dataclass(frozen=True)
class RunConfig:
    task: str
    seed: int
    demos: DemoSource | None  # None trains an expert on the shaped reward.
    settings: Settings
    steps: int | None = None  # None stops early, or at `settings.max_steps`.
    success_topic: str | None = None
    replay: ReplaySettings | None = None  # None learns with PPO.
    robot: str | None = None
    press: bool = False
    sli_weights: bool = False
    task_digest: str | None = None  # of a task's file
    arm: str | None = None  # that is simulated in place of the task's own
    takeover_seconds: float = 0.0  # that a scripted operator may drive, in the whole run
    start: StartSource | None = None  # None starts from a clone of the demos.
    cameras: tuple[str, ...] = ()  # as --cameras gave them
    sight: SightSettings | None = None  # if there are cameras
    success: str | None = None  # the file of a classifier that judges it

    @classmethod
    def read(cls, folder: RunFolder) -> "RunConfig":
        content = folder.read_config()
        if not is_trgail_run(content):
            raise InputError(f"{folder.path}: holds a cloning run. Resume it with `trgail bc`.")
        return parse(cls, content, folder.config)

    def create_folder(self, out: Path | None) -> RunFolder:
        stem = short_name(self.task)
        return RunFolder.create(out, stem if self.demos else f"expert-{stem}", to_plain(self))

    @property
    def budget(self) -> int:
        """In steps."""
        return self.settings.max_steps if self.steps is None else self.steps

    @property
    def arms(self) -> int:
        return 1 if self.replay else self.settings.arms

    def identity(self) -> dict[str, object]:
        """What must stay the same for a checkpoint to belong to this run."""
        identity: dict[str, object] = {
            "task": self.task,
            "seed": self.seed,
            "demos": self.demos.digest if self.demos else None,
            "success topic": self.success_topic,
        }
        if self.replay:
            identity |= {"learner": "replay", **to_plain(self.replay)}
        optional = {
            "robot": self.robot,
            "arm": self.arm,
            "press": self.press,
            "SLI weights": self.sli_weights,
            "start": self.start and self.start.digest,
            "cameras": list(self.cameras),
            "sight": self.sight and to_plain(self.sight),
            "success": self.success,
        }
        identity |= {name: value for name, value in optional.items() if value}
        return identity | self.settings.identity()


def stored_arm_name(name: str | None) -> str | None:
    """Of --robot or --arm. It must hold from any folder."""
    return name if name in (None, STANDIN) else profile_name(profile_path(str(name)))


def is_trgail_run(stored_config: dict[str, Any]) -> bool:
    return "method" not in stored_config
