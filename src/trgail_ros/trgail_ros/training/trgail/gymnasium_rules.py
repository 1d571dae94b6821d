"""What a run on a Gymnasium environment cannot have, as that has no robot and no topics."""

from arm_core.support.errors import InputError
from trgail_ros.options import Train
from trgail_ros.options.rules import flag

ONLY_FOR_ARMS = (
    "actions",
    "cameras",
    "page",
    "press",
    "remote",
    "success",
    "success_topic",
    "takeover_seconds",
    "vary",
)


def refuse_options_of_arms(task: str, options: Train) -> None:
    for name in ONLY_FOR_ARMS:
        if getattr(options, name):
            cause = "is a Gymnasium environment, and not one of our arms"
            raise InputError(f"{task}: {cause}. Leave out {flag(name)}.")
