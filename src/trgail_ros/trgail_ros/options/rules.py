"""The rules that an option's declaration can carry, as `Annotated[int, Between(0, 9)]`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from arm_core.support.errors import InputError
from arm_core.support.lookup import STANDIN, is_gymnasium_id, profile_path, task_file
from arm_core.support.trust import trust
from trgail_ros.options.preset_files import preset_path

ROS_NAME = r"[A-Za-z]\w{0,60}(/[A-Za-z]\w{0,60}){0,2}"

type Given = Mapping[str, Any]
"""The options that are set, by name."""


def public_name(name: str) -> str:
    """`from` is Python's own word, so that option's field is `from_`."""
    return name.removesuffix("_")


def flag(name: str) -> str:
    return f"--{public_name(name).replace('_', '-')}"


class Rule(ABC):
    looks_at_files = False  # Those rules are checked last.

    @abstractmethod
    def check(self, name: str, given: Given) -> None:
        """Called only if the option `name` is set."""


@dataclass(frozen=True)
class Between(Rule):
    low: float
    high: float

    def check(self, name: str, given: Given) -> None:
        if not self.low <= given[name] <= self.high:
            raise InputError(f"{flag(name)} is {given[name]}. Use {self.low} to {self.high:,}.")


@dataclass(frozen=True)
class NotWith(Rule):
    other: str
    why: str

    def check(self, name: str, given: Given) -> None:
        if self.other in given:
            raise InputError(f"{self.why}. Leave out {flag(name)}.")


@dataclass(frozen=True)
class Needs(Rule):
    other: str
    message: str

    def check(self, name: str, given: Given) -> None:
        if self.other not in given:
            raise InputError(self.message)


class TopicName(Rule):
    def check(self, name: str, given: Given) -> None:
        if not re.fullmatch(f"/?{ROS_NAME}(/{ROS_NAME})?", given[name], re.ASCII):
            remedy = "Give a name such as 'judge/success'."
            raise InputError(f"{flag(name)} is '{given[name]}'. {remedy}")


class Exists(Rule):
    looks_at_files = True

    def check(self, name: str, given: Given) -> None:
        if not given[name].exists():
            raise InputError(f"{given[name]}: no such file. Check the path.")


@dataclass(frozen=True)
class TaskName(Rule):
    """Naming a task is what allows its file to be run, in this job and in later ones."""

    or_gymnasium_id: bool = False
    looks_at_files = True

    def check(self, name: str, given: Given) -> None:
        if not (self.or_gymnasium_id and is_gymnasium_id(given[name])):
            task_file(given[name])
        trust(given[name])


class RobotName(Rule):
    looks_at_files = True

    def check(self, name: str, given: Given) -> None:
        if given[name] != STANDIN:
            profile_path(given[name])


class ArmName(Rule):
    looks_at_files = True

    def check(self, name: str, given: Given) -> None:
        if given[name] == STANDIN:
            raise InputError("--arm takes a profile. For the stand-in, give --robot standin.")
        profile_path(given[name])


class PresetName(Rule):
    looks_at_files = True

    def check(self, name: str, given: Given) -> None:
        preset_path(given[name])


# Bounds that several commands, or sweep files too, share.
SEED = Between(0, 2**63 - 1)
STEPS = Between(0, 10**11)
EPISODES = Between(1, 1_000_000)
RECORDED_DEMOS = Between(1, 20_000)  # about 1 GB
BETA = Between(-1000, 1000)
NEEDS_STANDIN = Needs("robot", "--vary is for the stand-in here. Add --robot standin.")
