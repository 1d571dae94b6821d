"""The nodes of each job, written once for its launch file and its command."""

import os
import re
import secrets
from dataclasses import dataclass, field, replace
from pathlib import Path

from arm_core.support.errors import InputError

DISCOVERY = "ROS_AUTOMATIC_DISCOVERY_RANGE"
LOCAL_ONLY = {DISCOVERY: "LOCALHOST", "ROS_STATIC_PEERS": ""}
DDS_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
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


def across_hosts(spec: NodeSpec) -> NodeSpec:
    """Still under /sim, but with the user's own discovery, and DDS profile if there is one."""
    profile = os.environ.get(DDS_PROFILE) or str(Path(__file__).with_name("across_hosts.xml"))
    return replace(spec, environment={DDS_PROFILE: profile})


def sim_node(namespace: str, parameters: Parameters, ends_job: bool = False) -> NodeSpec:
    return simulated_node("arm_sim_bridge", "sim_node", "sim", namespace, parameters, ends_job)
