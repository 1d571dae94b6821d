"""LeRobot's side of `video_results.py`. It runs in an environment that has `lerobot[dataset]`."""

import json
import os
import shutil
import sys
from pathlib import Path

os.environ["HF_HUB_OFFLINE"] = "1"

import numpy as np
import pyarrow
from lerobot.datasets.lerobot_dataset import LeRobotDataset
from lerobot.datasets.video_utils import decode_video_frames
from lerobot.scripts.convert_dataset_v21_to_v30 import convert_dataset
from pyarrow import parquet
from video_timing import batches, shuffled_steps, timed

NAME = "local/dataset"


def convert(source, target):
    """LeRobot reads only v3, and needs columns and timestamps that other recorders may not give.

    So a copy gets those, and then goes through LeRobot's own converter, which keeps the videos.
    """
    shutil.copytree(source, target, copy_function=shutil.copyfile)
    info = json.loads((target / "meta/info.json").read_text())
    statistics = []
    first_row = 0
    for number, file in enumerate(sorted(target.glob("data/*/*.parquet"))):
        table = parquet.read_table(file)
        frames = np.arange(len(table))
        added = {
            "timestamp": np.float32(frames / info["fps"]),
            "frame_index": frames,
            "episode_index": np.full(len(table), number),
            "index": first_row + frames,
            "task_index": np.zeros_like(frames),
        }
        for name, values in added.items():
            info["features"][name] = {"dtype": values.dtype.name, "shape": [1], "names": None}
        kept = {name: table[name] for name in table.column_names if name in info["features"]}
        parquet.write_table(pyarrow.table(kept | added), file)
        first_row += len(table)
        of_frames = {
            name: [float(getattr(np, name)(frames))] for name in ("min", "max", "mean", "std")
        }
        of_frames["count"] = [len(table)]
        statistics.append({"episode_index": number, "stats": {"frame_index": of_frames}})
    (target / "meta/info.json").write_text(json.dumps(info))
    (target / "meta/episodes_stats.jsonl").write_text("\n".join(map(json.dumps, statistics)))
    convert_dataset(NAME, root=target, push_to_hub=False)


def as_bytes(picture):
    """(height, width, 3). Image columns come as floats from 0 to 1, whatever is asked for."""
    if picture.is_floating_point():
        picture = (255 * picture).round().byte()
    return picture.permute(1, 2, 0).numpy()


def by_step(folder, backend, shuffled):
    """As its training does: batches from `LeRobotDataset`."""
    dataset = LeRobotDataset(NAME, folder, video_backend=backend, return_uint8=True)
    for steps in batches(shuffled_steps(len(dataset)) if shuffled else np.arange(len(dataset))):
        items = dataset.__getitems__(steps.tolist())
        for key in dataset.meta.camera_keys:
            yield key, steps, [as_bytes(item[key]) for item in items]


def by_episode(folder, backend):
    """Its decoder alone, asked for a whole episode at a time. Its training never does that."""
    meta = LeRobotDataset(NAME, folder, video_backend=backend).meta
    for number, episode in enumerate(meta.episodes):
        steps = np.arange(episode["dataset_from_index"], episode["dataset_to_index"])
        for key in meta.video_keys:
            times = episode[f"videos/{key}/from_timestamp"] + np.arange(len(steps)) / meta.fps
            path = folder / meta.get_video_file_path(number, key)
            frames = decode_video_frames(path, times.tolist(), 1e-4, backend, return_uint8=True)
            yield key, steps, frames.permute(0, 2, 3, 1).numpy()


def main():
    job, folder, argument = sys.argv[1:]
    folder = Path(folder)
    if job == "convert":
        convert(folder, Path(argument))
        return
    if job == "in order":
        print("\n" + json.dumps(timed(by_step(folder, argument, shuffled=False))))
        return
    next(by_step(folder, argument, shuffled=True))  # Its lazy imports and caches are not timed.
    results = {
        "in order": timed(by_step(folder, argument, shuffled=False)),
        "shuffled": timed(by_step(folder, argument, shuffled=True)),
        "decoder alone": timed(by_episode(folder, argument)),
    }
    print("\n" + json.dumps(results))


if __name__ == "__main__":
    main()
