"""What the URDF that a driver publishes says of its hardware."""

import re
from xml.etree import ElementTree

SIMULATED_PLUGIN = re.compile(
    r"mock|fake|gazebo|gz_|ign_|mujoco|isaac|webots|topic_based|simulat", re.IGNORECASE
)


def mock_problem(urdf: str) -> str | None:
    """For a mock profile, which lacks protections that a real arm needs."""
    try:
        plugins = ElementTree.fromstring(urdf).iterfind("ros2_control/hardware/plugin")
    except ElementTree.ParseError:
        return None
    for plugin in plugins:
        name = (plugin.text or "").strip()
        if not SIMULATED_PLUGIN.search(name):
            return f"the profile is for mock hardware, and the driver runs {name}. Use the arm's"
    return None
