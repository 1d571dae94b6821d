"""The options of each command, which are also the arguments of its launch file.

Only the standard library is imported: `ros2 launch` reads this outside our environment.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass
class Options:
    """`option_checks` says what they may be."""


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


@dataclass
class DemoOptions(Options):
    demos: Path
    """A rosbag, or a file or folder of trgail, D4RL, robomimic, Minari or LeRobot demos."""
    task: str | None = None
    """Ours, a task's file or a Gymnasium id. The demos get its layout, and bc chooses β on it."""
    robot: str | None = None
    """Resample a bag to this arm's layout: standin, fr3, panda, iiwa, gen3 or a profile's path."""
    mask: str | None = None
    """Take only the demos of this robomimic mask."""
    fields: tuple[str, ...] = ()
    """Use only these observation fields, in this order."""
    joints: tuple[str, ...] = ()
    """Take only these of a bag's joints."""
    split: float | None = None
    """Divide a bag into episodes wherever the arm rests for so many seconds."""
    cuts: tuple[str, ...] = ()
    """Take these stretches of a bag as episodes, in seconds from its start: 2-14.5 20-31."""
    outcomes: tuple[Literal["success", "failure", "unknown"], ...] = ()
    """Label the episodes, with one word for each."""


@dataclass(kw_only=True)
class ArmOptions(Options):
    robot: str | None = None
    """standin, fr3, panda, iiwa, gen3 or a profile's path. By default, the task's simulator."""
    namespace: str | None = None
    """The driver's namespace, if not the profile's. A simulated arm's goes under /sim."""


@dataclass(kw_only=True)
class PageOptions(Options):
    host: str = "127.0.0.1"
    """Where the page listens. Whoever has its address can drive the arm."""
    port: int = 0
    """By default, any free one."""


@dataclass
class Train(PageOptions):
    """Learn a task from demonstrations and a success signal."""

    task: str | None = None
    """pusher (the default), striker, thrower, franka_push, franka_can or a task's file."""
    demos: Path | None = None
    """A rosbag, or a file or folder of demos. By default, the task's shipped ones."""
    demo_count: int | None = None
    """Use only the first so many demos."""
    out: Path | None = None
    """A new or empty folder for the run. By default, runs/<task>-<n>."""
    seed: int | None = None
    """0 by default. The same seed gives the same policy."""
    steps: int | None = None
    """Train for this many steps, with no early stop. 0 gives the cloned policy."""
    alpha: float | None = None
    """The weight of imitation against success: 1 is GAIL, 0 is sparse RL, 0.5 the default."""
    preset: str | None = None
    """'paper', or a YAML file of the settings to change."""
    learner: Literal["ppo", "replay"] | None = None
    """ppo takes many simulated arms. replay takes one, and is the default with --robot."""
    robot: str | None = None
    """Learn in real time on standin, fr3, panda, iiwa, gen3 or a profile's arm."""
    press: bool = False
    """A person reports success, with one press. With --no-ros a simulated one does, late."""
    sli_weights: Literal["on", "off"] | None = None
    """Weight the demos by their synergy. By default, on for mixed ones under position control."""
    resume: bool = False
    """Go on with the run in --out, or else with the newest in runs/."""
    no_ros: bool = False
    """Run the simulator and the learner in one process."""
    namespace: str | None = None
    """Put the topics under /sim/<namespace>. By default, each run has a name of its own."""
    remote: bool = False
    """Leave the simulator to `trgail sim --remote` on another host, found by ROS discovery."""
    success_topic: str | None = None
    """Take success from a node of your own on this topic."""
    page: bool = False
    """Show it in a browser page."""


@dataclass
class Bc(DemoOptions):
    """Clone demonstrations of mixed quality, conditioned on their synergy score β."""

    out: Path | None = None
    """A new or empty folder for the run. By default, runs/bc-<n>."""
    sli: Literal["paper", "teleop"] | None = None
    """By default, teleop for demos that were driven by hand, and the paper's for others."""
    network: Literal["mlp", "lstm"] | None = None
    """mlp by default."""
    head: Literal["gaussian", "mixture"] | None = None
    """The distribution of actions, gaussian by default."""
    beta: float | None = None
    """Store this β in the policy, and choose none."""
    no_beta: bool = False
    """Plain behaviour cloning."""
    steps: int | None = None
    """Make this many updates. By default, it follows from the size of the demos."""
    preset: Path | None = None
    """A YAML file of the settings to change."""
    seed: int = 0
    """The same seed gives the same policy."""
    resume: bool = False
    """Go on with the run in --out, or else with the newest in runs/. Repeat its other options."""


@dataclass
class Sim(Options):
    """Simulate one arm in real time, with the topics of a ros2_control robot."""

    task: str = "pusher"
    """pusher, striker, thrower, franka_push, franka_can or a task's file."""
    seed: int = 0
    """Fixes the start of each episode."""
    namespace: str | None = None
    """Put the topics under /sim/<namespace>. By default, each run has a name of its own."""
    remote: bool = False
    """Instead, simulate the many arms of `trgail train --remote` on another host."""


@dataclass
class Eval(ArmOptions):
    """Measure a policy's success on fresh episodes, simulated or on an arm."""

    policy: Path
    """A policy.onnx, or the run folder that holds it."""
    task: str | None = None
    """Ours, a task's file or a Gymnasium id. By default, the policy's own."""
    episodes: int | None = None
    """How many episodes to run. By default 1,000, or 20 of a Gymnasium id or on an arm."""
    seed: int = 0
    """Chooses the episodes. Training never draws them, whatever its seed."""
    beta: float | None = None
    """The synergy score to ask for. By default, the policy's own."""
    json: bool = False
    """Print one JSON object."""


@dataclass
class Run(PageOptions, ArmOptions):
    """Run a policy in real time, on the simulator or, through the guard, on an arm."""

    policy: Path
    """A policy.onnx, or the run folder that holds it."""
    task: str | None = None
    """By default, the task on which the policy was trained."""
    beta: float | None = None
    """The synergy score to start with. By default, the policy's own."""
    episodes: int | None = None
    """End after so many. By default, it runs until Ctrl-C."""
    seed: int = 0
    """Fixes the start of each simulated episode."""
    page: bool = False
    """Show it in a browser page."""


@dataclass
class Teleop(PageOptions, ArmOptions):
    """Drive the arm from a browser page or a gamepad, and record the takes in a rosbag."""

    out: Path | None = None
    """A new or empty folder for the bag. By default, bags/<task>-<n>."""
    task: str | None = None
    """pusher by default, franka_push on the stand-in, and none on a real arm."""
    speed: float | None = None
    """Of the simulator's time. By default 0.5, so that a take fits into an episode."""
    seed: int = 0
    """Fixes the start of each simulated take."""


@dataclass(kw_only=True)
class Check(ArmOptions):
    """Listen to an arm, without commanding it, and report what does not match its profile."""

    robot: str = "standin"
    """standin, fr3, panda, iiwa, gen3 or a profile's path."""
    task: str | None = None
    """Check this task's poses and gripper too."""


@dataclass
class Expert(Options):
    """Record demos of a task's script, or else of an expert trained on its shaped reward."""

    task: str | None = None
    """pusher (the default), striker, thrower, franka_push, franka_can or a task's file."""
    out: Path | None = None
    """A new HDF5 file for the demos. By default, demos.hdf5 in the expert's run folder."""
    episodes: int = 10
    """How many demos to record."""
    seed: int = 0
    """The same seed gives the same demos."""
    steps: int | None = None
    """Train for this many steps, with no early stop. Fewer give poorer demos."""
    policy: Path | None = None
    """Record this policy, and train none."""
    skill: float | None = None
    """For a task with a script, such as the Franka's: from 0 (clumsy) to 1, the default."""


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
    """Write demonstrations in trgail's format, which robomimic reads too."""

    out: Path | None = None
    """A new HDF5 file. By default, <name>-trgail.hdf5."""


@dataclass
class Sweep(Options):
    """Run tasks × methods × demos × seeds, and write the tables and the plots."""

    file: Path
    """A YAML file that lists them."""
    out: Path | None = None
    """By default, runs/<the file's name>. Runs that are finished in it are skipped."""
    workers: int | None = None
    """How many runs go at once. By default, one for each core."""
    ray: str | None = None
    """Run on a Ray cluster: auto, HOST:PORT or ray://HOST:PORT. By default, on this machine."""
