"""The options of the commands that read demonstrations."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from trgail_ros.options.base import Options
from trgail_ros.options.rules import (
    BETA,
    SEED,
    STEPS,
    ArmName,
    Between,
    Exists,
    Needs,
    NotWith,
    RobotName,
    TaskName,
)


@dataclass
class DemoOptions(Options):
    demos: Annotated[Path, Exists()]
    """A rosbag, or a file or folder of trgail, D4RL, robomimic, Minari, LeRobot or ALOHA demos."""
    task: Annotated[str | None, TaskName(or_gymnasium_id=True)] = None
    """Ours, a task's file or a Gymnasium id. The demos get its layout, and bc chooses β on it."""
    task_args: Annotated[tuple[str, ...], Needs("task", "--task-args needs --task. Add it.")] = (
        field(default=(), kw_only=True)
    )
    """KEY=VALUE words for a Gymnasium id's constructor."""
    robot: Annotated[str | None, RobotName()] = None
    """Resample a bag to this arm's layout: standin, a shipped profile or a profile's path."""
    arm: Annotated[str | None, ArmName()] = None
    """Simulate this arm in place of the task's own: ur5e, xarm7 or another profile."""
    mask: str | None = None
    """Take only the demos of this robomimic mask."""
    fields: tuple[str, ...] = ()
    """Use only these observation fields, in this order."""
    cameras: tuple[str, ...] = ()
    """Use the pictures of these cameras. NAME=SOURCE gives a topic or a column another name."""
    joints: Annotated[
        tuple[str, ...],
        NotWith("robot", "With --robot, the profile gives the joints"),
        NotWith("task", "With --task, the profile gives the joints"),
    ] = ()
    """Take only these of a bag's joints."""
    split: Annotated[float | None, Between(0.2, 3600)] = None
    """Divide a bag into episodes wherever the arm rests for so many seconds."""
    cuts: Annotated[tuple[str, ...], NotWith("split", "--split divides the bag already")] = ()
    """Take these stretches of a bag as episodes, in seconds from its start: 2-14.5 20-31."""
    outcomes: tuple[Literal["success", "failure", "unknown"], ...] = ()
    """Label the episodes, with one word for each."""
    exclude: tuple[str, ...] = ()
    """Leave out the episodes of these names, which `trgail inspect` lists, or of these bags."""
    state_topic: str | None = None
    """The topic of a bag on which the arm's measured joint states are."""
    command_topics: tuple[str, ...] = ()
    """The topics of a bag on which the arm's and the gripper's commands are."""


@dataclass
class Bc(DemoOptions):
    """Clone demonstrations of mixed quality, conditioned on their synergy score β."""

    out: Path | None = None
    """A new or empty folder for the run. By default, runs/bc-<n>."""
    sli: Literal["paper", "teleop"] | None = None
    """By default, teleop for demos that were driven by hand, and the paper's for others."""
    actions: Literal["joint", "hand"] | None = None
    """Steps of the joints or of the hand. By default the hand's, if --task takes positions."""
    network: Literal["mlp", "lstm"] | None = None
    """mlp by default."""
    head: Literal["gaussian", "mixture"] | None = None
    """The distribution of actions, gaussian by default."""
    encoder: str | None = None
    """With --cameras: a pretrained model's name on the Hugging Face Hub, or its folder."""
    beta: Annotated[
        float | None, BETA, NotWith("no_beta", "With --no-beta there is no β to give")
    ] = None
    """Store this β in the policy, and choose none."""
    no_beta: bool = False
    """Plain behaviour cloning."""
    steps: Annotated[int | None, Between(1, STEPS.high)] = None
    """Make this many updates. By default, it follows from the size of the demos."""
    preset: Annotated[Path | None, Exists()] = None
    """A YAML file of the settings to change."""
    seed: Annotated[int, SEED] = 0
    """The same seed gives the same policy."""
    resume: bool = False
    """Go on with the run in --out, or else with the newest in runs/. Repeat its other options."""


@dataclass
class Inspect(DemoOptions):
    """Summarise demonstrations, score their synergy, and write an HTML report."""

    out: Path | None = None
    """A new file for the report. By default, <name>-report.html, or none with --json."""
    sli: Literal["paper", "teleop"] | None = None
    """By default, teleop for demos that were driven by hand, and the paper's for others."""
    json: bool = False
    """Print one JSON object."""


@dataclass
class Convert(DemoOptions):
    """Write demonstrations in trgail's format, which robomimic reads too, or in LeRobot's."""

    out: Path | None = None
    """A new file, or folder for LeRobot. By default, <name>-trgail.hdf5 or <name>-lerobot."""
    to: Literal["trgail", "lerobot"] = "trgail"
    """The format to write. lerobot gives a LeRobot v3 dataset."""
    video: bool = False
    """With --to lerobot, store pictures as H.264 video, which is far smaller than exact PNG."""
