"""`trgail sweep`."""

from trgail_ros.options import Sweep
from trgail_ros.sweeps.sweep import run_sweep


def run(options: Sweep) -> None:
    run_sweep(options)
