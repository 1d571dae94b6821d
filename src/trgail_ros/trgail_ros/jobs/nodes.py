"""The nodes of each job, written once for its launch file and its command."""

import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from arm_core.errors import InputError

# So that a simulated arm's topics can reach no other machine.
ENVIRONMENT = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}
# A node notices within 2.5 s that its partner has died. Then it is told to stop, then killed.
SECONDS_TO_NOTICE, SECONDS_TO_OBEY = 3.5, 1.0
SECONDS_TO_WRITE_REPORT = 30.0

NAME = r"[A-Za-z]\w{0,60}(/[A-Za-z]\w{0,60}){0,2}"


@dataclass(frozen=True)
class NodeSpec:
    package: str
    executable: str  # also the name of its module
    name: str
    namespace: str
    parameters: dict[str, str | int]
    remappings: dict[str, str] = field(default_factory=dict)
    ends_job: bool = False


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


def sim_nodes(task: str, seed: int, namespace: str) -> list[NodeSpec]:
    return [_sim(namespace, {"task": task, "mode": "realtime", "seed": seed}, ends_job=True)]


def train_nodes(run: Path, task: str, namespace: str, success_topic: str | None) -> list[NodeSpec]:
    parameters: dict[str, str | int] = {"run": str(run.absolute())}
    remappings = _own_clock(namespace) | ({"batch/success": success_topic} if success_topic else {})
    return [
        NodeSpec("trgail_ros", "learner_node", "learner", namespace, parameters, remappings, True),
        _sim(namespace, {"task": task, "mode": "lockstep"}, ends_job=False),
    ]


def _sim(namespace: str, parameters: dict[str, str | int], ends_job: bool) -> NodeSpec:
    remappings = _own_clock(namespace)
    return NodeSpec(
        "arm_sim_bridge", "sim_node", "sim", namespace, parameters, remappings, ends_job
    )


def _own_clock(namespace: str) -> dict[str, str]:
    return {"/clock": f"{namespace}/clock"}
