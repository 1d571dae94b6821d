"""A node to be started, and the names and the discovery that keep a simulated one apart."""

import os
import re
import secrets
from dataclasses import dataclass, field, replace
from pathlib import Path

from arm_core.support.errors import InputError
from trgail_ros.options.rules import ROS_NAME

DISCOVERY = "ROS_AUTOMATIC_DISCOVERY_RANGE"
LOCAL_ONLY = {DISCOVERY: "LOCALHOST", "ROS_STATIC_PEERS": ""}
DDS_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"

# A node notices within 2.5 s that its partner has died. Then it is told to stop, and then killed.
SECONDS_TO_NOTICE = 3.5
SECONDS_TO_OBEY = 1.0
SECONDS_TO_WRITE_REPORT = 30.0

type Parameters = dict[str, str | float | bool]


@dataclass(frozen=True)
class NodeSpec:
    package: str
    name: str
    namespace: str
    parameters: Parameters
    remappings: dict[str, str] = field(default_factory=dict)
    ends_job: bool = False
    environment: dict[str, str] = field(default_factory=dict)

    @property
    def executable(self) -> str:
        """Also the name of its module, in the package's `nodes`."""
        return f"{self.name}_node"


def sim_namespace(chosen: str | None) -> str:
    """Always under /sim, where no real arm's driver listens."""
    if chosen is None:
        return f"/sim/arm_{secrets.token_hex(3)}"
    name = re.sub(r"^/?sim/", "", chosen).rstrip("/")
    if not re.fullmatch(ROS_NAME, name, re.ASCII):
        raise InputError(
            f"--namespace is '{chosen}'. Give a name of letters, digits and underscores, "
            "such as 'run_1'. It goes under /sim."
        )
    return f"/sim/{name}"


def across_hosts(spec: NodeSpec) -> NodeSpec:
    """Still under /sim, but with the user's own discovery, and DDS profile if there is one."""
    profile = os.environ.get(DDS_PROFILE) or str(Path(__file__).with_name("across_hosts.xml"))
    return replace(spec, environment={DDS_PROFILE: profile})
