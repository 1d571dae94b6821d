"""Read a LeRobot dataset of v2 or v3. The totals in its metadata are often wrong."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from arm_core.datasets.cameras import Cameras, with_pictures
from arm_core.datasets.checks.assembly import as_table, assemble
from arm_core.datasets.checks.failures import read_json
from arm_core.datasets.checks.sizes import check_size
from arm_core.datasets.episode import Episode
from arm_core.datasets.lerobot import INFO
from arm_core.datasets.lerobot.cameras import DatasetCameras
from arm_core.datasets.lerobot.extras import EXTRAS, Extras
from arm_core.datasets.lerobot.steps import Steps, read_steps
from arm_core.datasets.lerobot.timing import Stretch, Timing, false_zeros
from arm_core.datasets.notes import Notes
from arm_core.support.errors import InputError, naming


def read_lerobot(folder: Path, notes: Notes, cameras: Cameras) -> list[Episode]:
    info = _read_info(folder)
    extras = Extras(folder) if (folder / EXTRAS).is_file() else None
    steps = read_steps(folder, info["features"], notes)
    exported = extras.camera_channels if extras else {}
    chosen = DatasetCameras(folder, info, steps, cameras, exported, notes)

    starts = np.flatnonzero(np.diff(steps.episodes)) + 1
    bounds = np.concatenate([[0], starts, [len(steps.episodes)]])
    check_size(episodes=len(bounds) - 1)
    names = [f"episode_{number}" for number in steps.episodes[bounds[:-1]]]
    listed = info.get("total_episodes")
    if isinstance(listed, int) and listed > len(names):
        notes.leave_out(f"{INFO} counts {listed:,} episodes, and the files hold {len(names):,}.")

    fps = float(info.get("fps") or 0)
    timing = Timing(fps if fps > 0 else None, bounds, steps.frames, steps.timestamps, notes)
    state = steps.columns.observations[0]
    is_lost = np.zeros(len(steps.episodes), bool)
    if extras is None:  # Our own exports come back as they were.
        is_lost = false_zeros(steps.tables[state], steps.episodes)
    if is_lost.any():
        notes.leave_out(f"Left out {is_lost.sum():,} frames: '{state}' leaps to all zeros in them.")
    stretches = timing.stretches(names, is_lost)
    check_size(episodes=len(stretches))
    episodes = [
        with_pictures(_episode(steps, stretch, timing.rate), chosen.images(stretch.rows))
        for stretch in stretches
    ]
    if extras and episodes:
        return extras.restore(episodes, notes)
    return episodes


def _read_info(folder: Path) -> dict[str, Any]:
    with naming(INFO):
        info = read_json(folder / INFO)
    if not isinstance(info, dict) or "codebase_version" not in info:
        raise InputError(f"its {INFO} is not LeRobot's. Give the folder of a LeRobot dataset.")
    version = str(info["codebase_version"])
    if not version.removeprefix("v").startswith(("2", "3")):
        raise InputError(f"is a LeRobot dataset of version '{version}'. Convert it to v2 or v3.")
    return {"features": {}} | info


def _episode(steps: Steps, stretch: Stretch, rate: float | None) -> Episode:
    columns = steps.columns
    with naming(stretch.name):
        tables = {name: as_table(name, table[stretch.rows]) for name, table in steps.tables.items()}
    episode = assemble(
        stretch.name,
        {name: tables[name] for name in columns.observations},
        np.hstack([tables[name] for name in columns.actions]),
        success=tables[columns.success] if columns.success else None,
        rewards=tables[columns.reward] if columns.reward else None,
        intervened=tables[columns.intervention] if columns.intervention else None,
        rate=rate,
        teleoperated=True,
    )
    if not stretch.cautions:
        return episode
    # How an episode ended is known only of its last part.
    outcome = episode.outcome if stretch.ends_episode else None
    return replace(episode, outcome=outcome, cautions=stretch.cautions)
