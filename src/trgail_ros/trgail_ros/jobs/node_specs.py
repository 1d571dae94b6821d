"""A node to be started, and the names and the discovery that keep a simulated one apart."""

import importlib.metadata
import os
import re
import secrets
from dataclasses import dataclass, field, replace
from pathlib import Path

from arm_core.support.errors import InputError
from trgail_ros.options.rules import ROS_NAME

MIDDLEWARE = "RMW_IMPLEMENTATION"
DISCOVERY = "ROS_AUTOMATIC_DISCOVERY_RANGE"
LOCAL_ONLY = {DISCOVERY: "LOCALHOST", "ROS_STATIC_PEERS": ""}
# Zenoh ignores the discovery range, and needs a router, which may lead to other machines.
if "zenoh" in os.environ.get(MIDDLEWARE, ""):
    LOCAL_ONLY[MIDDLEWARE] = "rmw_fastrtps_cpp"
FAST_DDS_2_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
FAST_DDS_3_PROFILE = "FASTDDS_DEFAULT_PROFILES_FILE"
FIRST_RCLPY_WITH_FAST_DDS_3 = 9  # Kilted's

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
    if _has_fast_dds_3():
        variable = FAST_DDS_3_PROFILE
        ours = "across_hosts_fastdds3.xml"
    else:
        variable = FAST_DDS_2_PROFILE
        ours = "across_hosts.xml"
    # ROS still reads the old variable on Fast DDS 3.
    users = os.environ.get(variable) or os.environ.get(FAST_DDS_2_PROFILE)
    profile = users or str(Path(__file__).with_name(ours))
    return replace(spec, environment={variable: profile})


def _has_fast_dds_3() -> bool:
    """Each major version of Fast DDS refuses the other's profile."""
    try:
        major_version = importlib.metadata.version("rclpy").split(".")[0]
    except importlib.metadata.PackageNotFoundError:
        return os.environ.get("ROS_DISTRO") != "jazzy"
    return int(major_version) >= FIRST_RCLPY_WITH_FAST_DDS_3
