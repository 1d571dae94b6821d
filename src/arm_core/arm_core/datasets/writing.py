"""Write episodes to a new file or folder. Nothing is overwritten, and no part is left behind."""

import os
from collections.abc import Sequence
from pathlib import Path

from arm_core.datasets.checks.failures import importing
from arm_core.datasets.checks.validation import storable
from arm_core.datasets.episode import Episode
from arm_core.datasets.native.writing import write_native
from arm_core.datasets.notes import Notes
from arm_core.support.atomic_files import creating, creating_folder, refuse_existing
from arm_core.support.errors import InputError, naming
from arm_core.support.lookup import user_path


def check_new_file(path: Path) -> None:
    """Refuse a path that cannot be written, before the work whose result it is for."""
    refuse_existing(path)
    if not os.path.isdir(path.parent):  # noqa: PTH112 (before Python 3.14, Path.is_dir can raise)
        raise InputError(f"{path.parent}: no such folder. Make it, or choose another.")
    if not os.access(path.parent, os.W_OK | os.X_OK):
        raise InputError(f"{path}: cannot be written, as its folder is read-only. Choose another.")


def save_episodes(
    path: str | os.PathLike[str], episodes: Sequence[Episode], source: str = ""
) -> None:
    """Write episodes of one layout and one task in our format. `source` names their origin."""
    path = user_path(path)
    check_new_file(path)
    with naming(path):
        episodes = storable(episodes)
    with creating(path) as scratch, naming(path):
        write_native(scratch, episodes, source)


def export_lerobot(
    path: str | os.PathLike[str],
    episodes: Sequence[Episode],
    notes: Notes | None = None,
    as_video: bool = False,
) -> None:
    """Write episodes of one layout and one task as a LeRobot v3 dataset, in a new folder.

    With `as_video`, pictures take far less space and lose a little detail.
    """
    with importing():
        from arm_core.datasets.lerobot.writing import write_lerobot

    path = user_path(path)
    check_new_file(path)
    with naming(path):
        episodes = storable(episodes)
    with creating_folder(path) as scratch, naming(path):
        write_lerobot(scratch, episodes, notes or Notes(), as_video)
