"""The options of the commands that simulate, check, drive or measure an arm."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from trgail_ros.options.base import Options, PageOptions
from trgail_ros.options.rules import (
    BETA,
    EPISODES,
    NEEDS_STANDIN,
    SEED,
    ArmName,
    Between,
    Exists,
    Needs,
    NotWith,
    RobotName,
    TaskName,
)


@dataclass(kw_only=True)
class ArmOptions(Options):
    robot: Annotated[str | None, RobotName()] = None
    """standin, or a profile such as fr3, fr3_mock or a file. By default, the task's simulator."""
    arm: Annotated[str | None, ArmName()] = None
    """Simulate this arm in place of the task's own: ur5e, xarm7 or another profile."""
    namespace: str | None = None
    """The driver's namespace, if not the profile's. A simulated arm's goes under /sim."""
    vary: Annotated[Path | None, Exists(), NEEDS_STANDIN] = None
    """A YAML file of the stand-in's differences from the nominal scene, in place of its own."""


@dataclass
class Sim(Options):
    """Simulate one arm in real time, with the topics of a ros2_control robot."""

    task: Annotated[str | None, TaskName()] = None
    """A shipped task or a task's file. By default pusher, or none with --arm."""
    arm: Annotated[str | None, ArmName()] = None
    """Simulate this arm in place of the task's own: ur5e, xarm7 or another profile."""
    seed: Annotated[int, SEED] = 0
    """Fixes the start of each episode."""
    namespace: str | None = None
    """Put the topics under /sim/<namespace>. By default, each run has a name of its own."""
    remote: Annotated[
        bool, Needs("namespace", "--remote needs the --namespace that `train --remote` prints.")
    ] = False
    """Instead, simulate the many arms of `trgail train --remote` on another host."""
    cameras: Annotated[tuple[str, ...], NotWith("remote", "Many arms publish no pictures")] = ()
    """Publish the pictures of these of the task's cameras, such as front and wrist."""


@dataclass
class Eval(ArmOptions):
    """Measure a policy's success on fresh episodes, simulated or on an arm."""

    policy: Annotated[Path, Exists()]
    """A policy.onnx, or the run folder that holds it."""
    task: Annotated[str | None, TaskName(or_gymnasium_id=True)] = None
    """Ours, a task's file or a Gymnasium id. By default, the policy's own."""
    task_args: tuple[str, ...] = field(default=(), kw_only=True)
    """KEY=VALUE words for a Gymnasium id's constructor, over those that the policy stores."""
    episodes: Annotated[int | None, EPISODES] = None
    """How many episodes to run. By default 1,000, or 20 of a Gymnasium id or on an arm."""
    seed: Annotated[int, SEED] = 0
    """Chooses the episodes. Training never draws them, whatever its seed."""
    beta: Annotated[float | None, BETA] = None
    """The synergy score to ask for. By default, the policy's own."""
    vary: Annotated[Path | None, Exists()] = field(default=None, kw_only=True)
    """A YAML file of differences from the nominal scene, for the simulator or the stand-in."""
    sensitivity: Annotated[
        bool,
        NotWith("robot", "Only a simulator can be varied"),
        NotWith("vary", "--vary gives the differences already"),
    ] = False
    """Show success as each difference grows, as a table and a plot, with 200 episodes each."""
    json: bool = False
    """Print one JSON object."""
    namespace: Annotated[
        str | None, Needs("robot", "Without --robot there are no topics. Leave out --namespace.")
    ] = field(default=None, kw_only=True)
    """The driver's namespace, if not the profile's. The stand-in's goes under /sim."""
    success: Annotated[
        Path | None,
        Exists(),
        Needs("robot", "Without --robot the simulator judges. Leave out --success."),
    ] = field(default=None, kw_only=True)
    """Judge by this classifier from `trgail success`. A person can overrule it."""


@dataclass
class Run(PageOptions, ArmOptions):
    """Run a policy in real time, on the simulator or, through the guard, on an arm."""

    policy: Annotated[Path, Exists()]
    """A policy.onnx, or the run folder that holds it."""
    task: Annotated[str | None, TaskName()] = None
    """By default, the task on which the policy was trained."""
    beta: Annotated[float | None, BETA] = None
    """The synergy score to start with. By default, the policy's own."""
    episodes: Annotated[int | None, EPISODES] = None
    """End after so many. By default, it runs until Ctrl-C."""
    seed: Annotated[int, SEED] = 0
    """Fixes the start of each simulated episode."""
    page: bool = False
    """Show it in a browser page, from which a person can take the arm."""
    record: Path | None = None
    """Add the episodes in which a person took over to this bag, as demos for `trgail bc`."""
    cameras: tuple[str, ...] = ()
    """Cameras to show and to record, beside those that the policy needs."""
    success: Annotated[Path | None, Exists()] = None
    """Judge by this classifier from `trgail success`. A person can overrule it."""


@dataclass
class Teleop(PageOptions, ArmOptions):
    """Drive the arm from a browser page or a gamepad, and record the takes in a rosbag."""

    out: Path | None = None
    """A new or empty folder for the bag. By default, bags/<task>-<n>."""
    task: Annotated[str | None, TaskName()] = None
    """pusher by default, franka_push on the stand-in, and none on a real arm."""
    speed: Annotated[
        float | None, Between(0.1, 4), NotWith("robot", "Only the plain simulator can be slowed")
    ] = None
    """Of the simulator's time. By default 0.5, so that a take fits into an episode."""
    seed: Annotated[int, SEED] = 0
    """Fixes the start of each simulated take."""
    cameras: tuple[str, ...] = ()
    """Record these of the profile's cameras, or of a simulated task's, such as front and wrist."""


@dataclass(kw_only=True)
class Check(ArmOptions):
    """Listen to an arm, without commanding it, and report what does not match its profile."""

    robot: Annotated[str, RobotName()] = "standin"
    """standin, a shipped profile or a profile's path."""
    task: Annotated[str | None, TaskName()] = None
    """Check this task's poses and gripper too."""
    policy: Annotated[Path | None, Exists()] = None
    """Compare the trackers and the scene with what this policy was trained for."""
    cameras: tuple[str, ...] = ()
    """Check these cameras. By default, the policy's, or else all that a real arm's profile has."""
