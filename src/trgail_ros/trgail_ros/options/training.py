"""The options of the commands that train in a simulator or on an arm."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from trgail_ros.options.base import Options, PageOptions
from trgail_ros.options.rules import (
    EPISODES,
    RECORDED_DEMOS,
    SEED,
    STEPS,
    ArmName,
    Between,
    Exists,
    Needs,
    NotWith,
    PresetName,
    RobotName,
    TaskName,
    TopicName,
)

NEEDS_TOPICS = NotWith("no_ros", "With --no-ros there are no topics")
SCRIPTED_ONLY = Needs(
    "no_ros", "--takeover-seconds needs --no-ros. Over topics a person takes over."
)


@dataclass
class Train(PageOptions):
    """Learn a task from demonstrations and a success signal."""

    task: Annotated[str | None, TaskName(or_gymnasium_id=True)] = None
    """pusher (the default), another shipped task, a task's file, or a Gymnasium id."""
    task_args: tuple[str, ...] = ()
    """KEY=VALUE words for a Gymnasium id's constructor."""
    from_: Path | None = None
    """Start from the policy of this run or clone, in a new folder. Its task is the default."""
    demos: Annotated[Path | None, Exists()] = None
    """A rosbag, or a file or folder of demos. By default, the task's shipped ones."""
    demo_count: Annotated[int | None, EPISODES] = None
    """Use only the first so many demos."""
    exclude: tuple[str, ...] = ()
    """Leave out the episodes of these names, which `trgail inspect` lists."""
    out: Path | None = None
    """A new or empty folder for the run. By default, runs/<task>-<n>."""
    seed: Annotated[int | None, SEED] = None
    """0 by default. The same seed gives the same policy."""
    steps: Annotated[int | None, STEPS] = None
    """Train for this many steps, with no early stop. 0 gives the cloned policy."""
    alpha: Annotated[float | None, Between(0, 1)] = None
    """The weight of imitation against success: 1 is GAIL, 0 is sparse RL, 0.5 the default."""
    preset: Annotated[str | None, PresetName()] = None
    """'paper', or a YAML file of the settings to change."""
    learner: Literal["ppo", "replay"] | None = None
    """ppo takes many simulated arms. replay takes one, and is the default with --robot."""
    robot: Annotated[str | None, RobotName()] = None
    """Learn in real time on standin, or on the arm of a profile such as fr3."""
    vary: Annotated[Path | None, Exists()] = None
    """A YAML file of differences from the nominal scene, for the simulator or the stand-in."""
    arm: Annotated[str | None, ArmName()] = None
    """Simulate this arm in place of the task's own: ur5e, xarm7 or another profile."""
    actions: Literal["joint", "hand"] | None = None
    """Steps of the joints or of the hand. By default the hand's, on an arm that takes positions."""
    cameras: tuple[str, ...] = ()
    """Learn from these cameras' pictures and no tracker, with the replay learner."""
    success: Annotated[Path | None, Exists()] = None
    """Judge by this classifier from `trgail success`, with the replay learner."""
    press: bool = False
    """A person reports success, with one press. With --no-ros a simulated one does, late."""
    takeover_seconds: Annotated[float | None, Between(0, 1e6), SCRIPTED_ONLY] = None
    """Let a scripted operator take the arm for corrections, for so long in the whole run."""
    sli_weights: Literal["on", "off"] | None = None
    """Weight the demos by their synergy. By default, on for mixed ones under position control."""
    resume: bool = False
    """Go on with the run in --out, or else with the newest in runs/."""
    no_ros: Annotated[bool, NotWith("robot", "--robot is reached over topics")] = False
    """Run the simulator and the learner in one process."""
    namespace: Annotated[str | None, NEEDS_TOPICS] = None
    """Put the topics under /sim/<namespace>. By default, each run has a name of its own."""
    remote: Annotated[bool, NEEDS_TOPICS] = False
    """Leave the simulator to `trgail sim --remote` on another host, found by ROS discovery."""
    success_topic: Annotated[str | None, NEEDS_TOPICS, TopicName()] = None
    """Take success from a node of your own on this topic."""
    page: Annotated[bool, NEEDS_TOPICS] = False
    """Show it in a browser page, from which a person can take one arm."""
    record: Annotated[Path | None, NEEDS_TOPICS] = None
    """Add the episodes in which a person took over to this bag, as demos for `trgail bc`."""


@dataclass
class Expert(Options):
    """Record demos of a task's script, or else of an expert trained on its shaped reward."""

    task: Annotated[str | None, TaskName(or_gymnasium_id=True)] = None
    """pusher (the default), another shipped task, a task's file, or a Gymnasium id."""
    task_args: tuple[str, ...] = ()
    """KEY=VALUE words for a Gymnasium id's constructor."""
    arm: Annotated[str | None, ArmName()] = None
    """Simulate this arm in place of the task's own: ur5e, xarm7 or another profile."""
    out: Path | None = None
    """A new HDF5 file for the demos. By default, demos.hdf5 in the expert's run folder."""
    episodes: Annotated[int, RECORDED_DEMOS] = 10
    """How many demos to record."""
    seed: Annotated[int, SEED] = 0
    """The same seed gives the same demos."""
    steps: Annotated[int | None, STEPS, NotWith("policy", "With --policy nothing is trained")] = (
        None
    )
    """Train for this many steps, with no early stop. Fewer give poorer demos."""
    policy: Annotated[Path | None, Exists()] = None
    """Record this policy, and train none."""
    skill: Annotated[float | None, Between(0, 1)] = None
    """For a task with a script, such as the Franka's: from 0 (clumsy) to 1, the default."""
    cameras: tuple[str, ...] = ()
    """Record these cameras' pictures too. The Franka's tasks have front and wrist."""
    picture_size: Annotated[
        int | None, Between(16, 512), Needs("cameras", "--picture-size needs --cameras. Add some.")
    ] = None
    """The width and height of those pictures, in pixels. 64 by default."""
    vary: Annotated[Path | None, Exists()] = None
    """A YAML file of how each demo's scene differs, such as examples/varied_looks.yaml."""


@dataclass
class Sweep(Options):
    """Run tasks × methods × demos × seeds, and write the tables and the plots."""

    file: Annotated[Path, Exists()]
    """A YAML file that lists them."""
    out: Path | None = None
    """By default, runs/<the file's name>. Runs that are finished in it are skipped."""
    workers: Annotated[int | None, Between(1, 1024)] = None
    """How many runs go at once. By default, one for each core."""
    ray: str | None = None
    """Run on a Ray cluster: auto, HOST:PORT or ray://HOST:PORT. By default, on this machine."""
