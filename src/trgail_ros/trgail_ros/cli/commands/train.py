"""`trgail train`."""

from arm_core.support.stopping import Interrupted
from trgail_ros.api.training import train
from trgail_ros.options import Train


def run(options: Train) -> None:
    try:
        print(train(**vars(options)).closing_lines())
    except Interrupted as interruption:
        if interruption.result:
            print(interruption.result.closing_lines())
        raise
