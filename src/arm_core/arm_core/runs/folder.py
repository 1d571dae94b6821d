"""A run folder: where one training keeps its policy, config, checkpoint, logs and report."""

import fcntl
import itertools
import os
import platform
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from arm_core import __version__
from arm_core.runs.format_1 import upgrade_config
from arm_core.support.atomic_files import is_scratch, write_atomically
from arm_core.support.errors import InputError
from arm_core.support.lookup import POLICY_FILE
from arm_core.support.settings_files import read_yaml, to_yaml

FORMAT_VERSION = 2
DEFAULT_PARENT = Path("runs")
LIBRARIES = ("torch", "mujoco", "numpy", "gymnasium", "onnxruntime")


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def policy(self) -> Path:
        return self.path / POLICY_FILE

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.pt"

    @property
    def tensorboard(self) -> Path:
        return self.path / "tensorboard"

    @property
    def report(self) -> Path:
        return self.path / "report.html"

    @classmethod
    def create(cls, path: Path | None, stem: str, config: Mapping[str, Any]) -> "RunFolder":
        """Start a run in a new or empty folder, by default the next free `runs/<stem>-<n>`."""
        try:
            run = cls(path or _make_numbered(stem))
            run.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            where = path or DEFAULT_PARENT
            cause = f"cannot be made a folder ({error.strerror})"
            raise InputError(f"{where}: {cause}. Choose another --out.") from error
        with run.locked():
            if not all(map(is_scratch, run.path.iterdir())):
                raise InputError(
                    f"{run.path}: already holds files. Choose another --out, "
                    "or add --resume to go on with the run in it."
                )
            run.write_config(config)
        return run

    @classmethod
    def newest(cls, is_wanted: Callable[[dict[str, Any]], bool]) -> "RunFolder":
        """The run in `runs/` that was started last, of those whose config is wanted."""
        configs = DEFAULT_PARENT.glob("*/config.yaml")
        for config in sorted(configs, key=lambda path: path.stat().st_mtime_ns, reverse=True):
            run = cls(config.parent)
            with suppress(InputError):  # Other tools keep their runs in such folders too.
                if is_wanted(run.read_config()):
                    return run
        raise InputError(f"{DEFAULT_PARENT}: holds no such run to resume. Name one with --out.")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes out. The lock ends with its process and leaves no file."""
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                remedy = "Stop that run, or choose another --out."
                raise InputError(f"{self.path}: a run is still going in it. {remedy}") from error
            yield
        finally:
            os.close(descriptor)

    def write_config(self, config: Mapping[str, Any]) -> None:
        versions = {"trgail": __version__, "python": platform.python_version()}
        versions |= {library: metadata.version(library) for library in LIBRARIES}
        content = {"trgail_format_version": FORMAT_VERSION, **config, "versions": versions}
        write_atomically(self.config, to_yaml(content))

    def read_config(self) -> dict[str, Any]:
        if not self.config.is_file():
            raise InputError(f"{self.path}: holds no run. Check the path, or leave out --resume.")
        content = read_yaml(self.config)
        version = content.pop("trgail_format_version", None)
        if version not in (1, FORMAT_VERSION):
            raise InputError(f"{self.config}: not of this trgail's format. Upgrade trgail.")
        content.pop("versions", None)
        return upgrade_config(content) if version == 1 else content


def free_numbered(parent: Path, stem: str) -> Path:
    paths = (parent / f"{stem}-{number}" for number in itertools.count(1))
    return next(path for path in paths if not os.path.lexists(path))


def _make_numbered(stem: str) -> Path:
    DEFAULT_PARENT.mkdir(exist_ok=True)
    while True:
        path = free_numbered(DEFAULT_PARENT, stem)
        with suppress(FileExistsError):
            path.mkdir()
            return path
