"""`trgail sim` as a launch file. `--show-args` lists its arguments."""

from launch import LaunchDescription
from trgail_ros.jobs.launching import describe
from trgail_ros.options import Sim


def generate_launch_description() -> LaunchDescription:
    return describe(Sim)
