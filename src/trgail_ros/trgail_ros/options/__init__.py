"""Each command's options, which are also the arguments of its launch file and its function.

An option is declared once: with its type, the rules for its value, and its help. Only the standard
library is loaded, so errors are quick and `ros2 launch` can read this outside our environment.
"""

from trgail_ros.options.arms import Check, Eval, Run, Sim, Teleop
from trgail_ros.options.base import Options
from trgail_ros.options.demos import Bc, Convert, DemoOptions, Inspect
from trgail_ros.options.profiles import Profile
from trgail_ros.options.success import Success
from trgail_ros.options.training import Expert, Sweep, Train

__all__ = [
    "Bc",
    "Check",
    "Convert",
    "DemoOptions",
    "Eval",
    "Expert",
    "Inspect",
    "Options",
    "Profile",
    "Run",
    "Sim",
    "Success",
    "Sweep",
    "Teleop",
    "Train",
]
