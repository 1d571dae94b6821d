"""Everything that decides a run's result, as its `config.yaml` stores it."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

from arm_core.datasets.episode import Episode
from arm_core.datasets.loading import digest
from arm_core.robot.profile_files import load_robot
from arm_core.runs.folder import RunFolder
from arm_core.spaces.arm_interface import ArmInterface, arm_layout
from arm_core.support.errors import InputError
from arm_core.support.lookup import STANDIN
from arm_core.support.settings_files import parse
from arm_sim_bridge.setups.task_loading import load_task
from synergy_bc_ros.sli.weighting import weighted_by_sli
from trgail_ros.algorithms.hyperparameters import ReplaySettings, Settings
from trgail_ros.options.commands import DemoOptions
from trgail_ros.training.demo_loading import load_demos


@dataclass(frozen=True)
class Demos:
    """Which demos a run learns from. The digest is of their content, so the file may move."""

    path: str
    count: int
    digest: str
    success: float | None = None  # the share that end well, if the file says

    @classmethod
    def check(cls, path: Path, count: int | None, task: str, robot: str | None = None) -> "Demos":
        episodes = _load_for_task(path, count, task, robot)
        outcomes = [episode.outcome for episode in episodes]
        success = None if None in outcomes else outcomes.count(True) / len(outcomes)
        return cls(str(path.absolute()), len(episodes), digest(episodes), success)

    def load(self, task: str, robot: str | None) -> list[Episode]:
        episodes = _load_for_task(Path(self.path), self.count, task, robot)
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
    replay: ReplaySettings | None = None  # None learns with PPO
    robot: str | None = None
    press: bool = False
    sli_weights: bool = False

    @classmethod
    def read(cls, run: RunFolder) -> "RunConfig":
        content = run.read_config()
        if "method" in content:
            raise InputError(f"{run.path}: holds a cloning run. Resume it with `trgail bc`.")
        return parse(cls, content, run.config)

    def create_run(self, out: Path | None) -> RunFolder:
        stem = ("" if self.demos else "expert-") + Path(self.task).stem
        return RunFolder.create(out, stem, asdict(self))

    def load_demos(self) -> list[Episode]:
        episodes = self.demos.load(self.task, self.robot) if self.demos else []
        episodes = weighted_by_sli(episodes) if self.sli_weights else episodes
        if self.success_topic:  # what the demos record may be the success of another goal
            return [replace(episode, success=None, outcome=None) for episode in episodes]
        return episodes

    def interface(self) -> ArmInterface:
        task = load_task(self.task)
        robot = task.robot if self.robot in (None, STANDIN) else load_robot(str(self.robot))
        return ArmInterface(arm_layout(robot, task.rate, task.poses, task.gripper), robot)

    @property
    def budget(self) -> int:
        return self.settings.max_steps if self.steps is None else self.steps

    def identity(self) -> dict[str, object]:
        """What must stay the same for a checkpoint to belong to this run."""
        extras = {"robot": self.robot, "press": self.press, "SLI weights": self.sli_weights}
        replay = {"learner": "replay", **asdict(self.replay)} if self.replay else {}
        return {
            **replay,
            **{name: value for name, value in extras.items() if value},
            "task": self.task,
            "seed": self.seed,
            "demos": self.demos and self.demos.digest,
            "success topic": self.success_topic,
            **asdict(self.settings),
        }


def _load_for_task(path: Path, count: int | None, task: str, robot: str | None) -> list[Episode]:
    episodes, _ = load_demos(DemoOptions(path, task=task, robot=robot))
    if count and count > len(episodes):
        raise InputError(f"{path}: holds {len(episodes)} demos, not {count}. Ask for fewer.")
    return episodes[:count]
