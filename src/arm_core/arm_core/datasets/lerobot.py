"""LeRobot v2 and v3: Parquet files of steps. The totals in their metadata are often wrong."""

import json
import math
from itertools import pairwise
from pathlib import Path

import numpy as np

from arm_core.datasets.arrow import tables_of
from arm_core.datasets.assembly import assemble
from arm_core.datasets.episode import Episode
from arm_core.datasets.sizes import check_size
from arm_core.support.errors import InputError

PICTURES = ("image", "video")
OUTCOMES = ("next.reward", "next.success")
ORDER = ("episode_index", "frame_index")


def read_lerobot(folder: Path) -> list[Episode]:
    import pyarrow
    from pyarrow import parquet

    info = json.loads((folder / "meta/info.json").read_bytes())
    version = info.get("codebase_version", "")
    if not version.startswith(("v2", "v3")):
        raise InputError(f"is a LeRobot dataset of version '{version}'. Convert it to v2 or v3.")
    files = sorted(folder.glob("data/**/[!.]*.parquet"))
    if not files:
        raise InputError("has no Parquet files under data/. Download the dataset again.")
    features = [name for name, kind in info["features"].items() if kind["dtype"] not in PICTURES]
    observed = [name for name in features if name.startswith("observation")]
    acted = ["action"] if "action" in features else [n for n in features if n.startswith("action")]
    columns = [*observed, *acted, *(name for name in OUTCOMES if name in features), *ORDER]
    width = sum(math.prod(info["features"][name].get("shape", ())) for name in (*observed, *acted))
    check_size(values=width * sum(parquet.read_metadata(file).num_rows for file in files))
    table = pyarrow.concat_tables([parquet.read_table(file, columns=columns) for file in files])
    table = table.sort_by([(name, "ascending") for name in ORDER])
    numbers, frames = (table[name].to_numpy() for name in ORDER)
    tables = tables_of(table.drop_columns(list(ORDER)))
    if not acted or not tables.keys() >= set(acted):
        raise InputError("has no 'action' that is a row of numbers. Export the demos again.")
    actions = np.hstack([tables[name] for name in acted])

    episodes = []
    for start, end in pairwise([*np.flatnonzero(np.diff(numbers, prepend=-1)), len(numbers)]):
        name, steps = f"episode_{numbers[start]}", {k: v[start:end] for k, v in tables.items()}
        if (np.diff(frames[start:end]) != 1).any():
            raise InputError(f"'{name}' lacks or repeats frames. Download the dataset again.")
        episodes.append(
            assemble(
                name,
                {field: steps[field] for field in observed if field in steps},
                actions[start:end],
                success=steps.get("next.success"),
                rewards=steps.get("next.reward"),
                rate=float(info["fps"]),
            )
        )
    return episodes
