"""The options of `trgail profile`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from trgail_ros.options.base import Options
from trgail_ros.options.rules import Exists


@dataclass
class Profile(Options):
    """Make a robot profile from an arm's URDF or xacro."""

    urdf: Annotated[Path, Exists()]
    """The URDF or xacro file."""
    out: Path | None = None
    """A new file. By default, <name>.yaml."""
    tip: str | None = None
    """The link whose frame is the hand's. By default, the point between the fingertips."""
    base: str | None = None
    """The link whose frame is the base frame. By default, the root."""
    args: tuple[str, ...] = ()
    """A xacro's arguments, each as name:=value."""
    packages: tuple[Path, ...] = ()
    """Folders that hold the ROS packages which the file names, if they are not near it."""
