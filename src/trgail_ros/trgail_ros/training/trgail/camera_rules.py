"""What `train --cameras` and `--success` need, checked before anything is written."""

from contextlib import closing

from arm_core.success.classifier import load_classifier
from arm_core.support.errors import InputError, naming
from arm_sim_bridge.setups.setup import ArmSetup, Place, Setup
from trgail_ros.training.trgail.learned_success import with_cameras_for
from trgail_ros.training.trgail.run_config import RunConfig


def check_cameras(config: RunConfig, setup: Setup) -> None:
    """`setup` has the learner's cameras."""
    if config.cameras and config.replay is None:
        raise InputError("PPO does not learn from pictures. With --cameras use --learner replay.")
    if config.success:
        if config.replay is None:
            raise InputError("A classifier judges one arm. With --success use --learner replay.")
        if config.press or config.success_topic:
            raise InputError("--success judges this run. Leave out --press and --success-topic.")
        classifier = load_classifier(config.success)
        with naming(config.success):
            setup = with_cameras_for(classifier, setup)
    if isinstance(setup, ArmSetup) and setup.layout.cameras and setup.place != Place.HARDWARE:
        # One picture shows a camera that the task lacks, or a missing GL library.
        with closing(setup.simulate(1)) as env:
            env.reset(0)
            env.pictures()
