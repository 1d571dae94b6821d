"""What a run keeps of the one that it starts from, so that it never needs that one again."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from arm_core.policy.policy_file import Policy
from arm_core.runs.folder import RunFolder
from arm_core.support.atomic_files import write_atomically
from arm_core.support.errors import InputError
from arm_sim_bridge.setups.setup import ArmSetup, Setup, resolve_arm


@dataclass(frozen=True)
class StartSource:
    """Which policy a run starts from. The run's folder holds a copy of it."""

    path: str
    digest: str
    spread: tuple[float, ...] | None = None  # with which PPO last explored round it

    @classmethod
    def of(cls, path: Path, content: bytes, spread: tuple[float, ...] | None) -> "StartSource":
        return cls(str(path.absolute()), _digest(content), spread)

    def is_of(self, path: Path) -> bool:
        return path.resolve() == Path(self.path).resolve()

    def read_copy(self, folder: RunFolder) -> bytes:
        path = _copy_in(folder)
        content = path.read_bytes() if path.is_file() else b""
        if _digest(content) != self.digest:
            cause = "is missing, or is not the policy from which the run began"
            raise InputError(f"{path}: {cause}. Copy it again from {self.path}.")
        return content


def keep_copy(folder: RunFolder, content: bytes) -> None:
    write_atomically(_copy_in(folder), content)


def other_arms_with_demos(setup: Setup, start: Policy) -> list[ArmSetup]:
    """Hand actions mean the same on any arm, so the demos may be of the start's or the task's."""
    origin = start.origin
    if not (isinstance(setup, ArmSetup) and origin.robot and origin.arm_layout):
        return []
    arms = [replace(setup, robot=origin.robot, layout=origin.arm_layout)]
    arms.append(resolve_arm(setup.task_name))
    return [
        arm
        for arm in arms
        if arm.layout.joints != setup.layout.joints and arm.layout.located == setup.layout.located
    ]


def _copy_in(folder: RunFolder) -> Path:
    return folder.path / "start.onnx"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
