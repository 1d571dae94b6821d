"""The nodes of each job, written once for its launch file and its command."""

import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from arm_core.errors import InputError

LOCAL_ONLY = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}
# A node notices within 2.5 s that its partner has died. Then it is told to stop, then killed.
SECONDS_TO_NOTICE, SECONDS_TO_OBEY = 3.5, 1.0
SECONDS_TO_WRITE_REPORT = 30.0

NAME = r"[A-Za-z]\w{0,60}(/[A-Za-z]\w{0,60}){0,2}"

Parameters = dict[str, str | float | bool]


@dataclass(frozen=True)
class NodeSpec:
    package: str
    executable: str  # also the name of its module
    name: str
    namespace: str
    parameters: Parameters
    remappings: dict[str, str] = field(default_factory=dict)
    ends_job: bool = False
    environment: dict[str, str] = field(default_factory=dict)


def sim_namespace(chosen: str | None, task: str) -> str:
    """Always under /sim, where no real arm's driver listens."""
    if chosen is None:
        return f"/sim/{task}_{secrets.token_hex(3)}"
    name = re.sub(r"^/?sim/", "", chosen).rstrip("/")
    if not re.fullmatch(NAME, name, re.ASCII):
        raise InputError(
            f"--namespace is '{chosen}'. Give a name of letters, digits and underscores, "
            "such as 'run_1'. It goes under /sim."
        )
    return f"/sim/{name}"


def check_topic(topic: str | None) -> None:
    if topic is not None and not re.fullmatch(f"/?{NAME}(/{NAME})?", topic, re.ASCII):
        raise InputError(f"--success-topic is '{topic}'. Give a name such as 'judge/success'.")


def simulated_node(
    package: str,
    executable: str,
    name: str,
    namespace: str,
    parameters: Parameters,
    ends_job: bool = False,
) -> NodeSpec:
    """With a clock of its own, and discovery on this machine alone."""
    clock = {"/clock": f"{namespace}/clock"}
    return NodeSpec(package, executable, name, namespace, parameters, clock, ends_job, LOCAL_ONLY)


def sim_nodes(task: str, seed: int, namespace: str) -> list[NodeSpec]:
    parameters: Parameters = {"task": task, "mode": "realtime", "seed": seed}
    return [simulated_node("arm_sim_bridge", "sim_node", "sim", namespace, parameters, True)]


def train_nodes(run: Path, task: str, namespace: str, success_topic: str | None) -> list[NodeSpec]:
    folder: Parameters = {"run": str(run.absolute())}
    learner = simulated_node("trgail_ros", "learner_node", "learner", namespace, folder, True)
    if success_topic:
        learner.remappings["batch/success"] = success_topic
    parameters: Parameters = {"task": task, "mode": "lockstep"}
    return [learner, simulated_node("arm_sim_bridge", "sim_node", "sim", namespace, parameters)]
