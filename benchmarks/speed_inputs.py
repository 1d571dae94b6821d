"""The inputs of speed.py, made once in the working folder. Their values are random."""

import json
import struct
import warnings
from functools import cache
from pathlib import Path

import h5py
import numpy as np
import pyarrow
from measuring import TRGAIL, measure
from pyarrow import parquet
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from arm_core.datasets import save_episodes
from arm_core.datasets.episode import Episode
from arm_core.robot.profile_files import load_robot
from arm_sim_bridge.setups.task_loading import load_task

TASK = "striker"
STEPS = 100  # in an episode
WIDTHS = {"observations": 17, "actions": 6}
TYPES = get_typestore(Stores.ROS2_JAZZY)
STATE = "sensor_msgs/msg/JointState"
RNG = np.random.default_rng(2027)


def noise(*shape):
    return RNG.random(shape, np.float32)


@cache
def policy(task=TASK):
    measure(TRGAIL, "train", "--task", task, "--steps", 0, "--no-ros", "--out", f"{task}-run")
    return Path(f"{task}-run").absolute()


@cache
def ours(episodes):
    layout = load_task(TASK).layout
    path = Path(f"ours-{episodes}.hdf5").absolute()
    shapes = (STEPS, layout.obs_dim), (STEPS, layout.action_dim), (layout.obs_dim,)
    demos = [
        Episode(layout, *(noise(*shape) for shape in shapes), rewards=noise(STEPS))
        for _ in range(episodes)
    ]
    save_episodes(path, demos)
    return path


@cache
def d4rl(steps):
    path = Path(f"d4rl-{steps}.hdf5").absolute()
    with h5py.File(path, "w") as file:
        file.update({key: noise(steps, width) for key, width in WIDTHS.items()})
        file["rewards"] = noise(steps)
        file["timeouts"] = np.arange(steps) % 1000 == 999
    return path


@cache
def minari(episodes):
    import minari
    from gymnasium.spaces import Box
    from minari.data_collector import EpisodeBuffer

    ends = {"terminations": [False] * STEPS, "truncations": [False] * (STEPS - 1) + [True]}
    obs_dim, action_dim = WIDTHS.values()
    buffers = [
        EpisodeBuffer(
            observations=noise(STEPS + 1, obs_dim),
            actions=noise(STEPS, action_dim),
            rewards=noise(STEPS),
            **ends,
        )
        for _ in range(episodes)
    ]
    spaces = {"observation_space": Box(0, 1, (obs_dim,)), "action_space": Box(0, 1, (action_dim,))}
    warnings.filterwarnings("ignore", module="minari")  # it asks for an author and the like
    made = minari.create_dataset_from_buffers(f"n{episodes}-v0", buffers, **spaces)
    return made.storage.data_path.parent


@cache
def lerobot(episodes):
    folder = Path(f"lerobot-{episodes}").absolute()
    rows = np.arange(episodes * STEPS)
    columns = {"episode_index": rows // STEPS, "frame_index": rows % STEPS}
    features = {}
    for name, width in zip(("observation.state", "action"), WIDTHS.values(), strict=True):
        columns[name] = pyarrow.FixedSizeListArray.from_arrays(noise(len(rows) * width), width)
        features[name] = {"dtype": "float32", "shape": [width]}
    for part in ("meta", "data/chunk-000"):
        (folder / part).mkdir(parents=True)
    parquet.write_table(pyarrow.table(columns), folder / "data/chunk-000/file-000.parquet")
    info = {"codebase_version": "v3.0", "fps": 30, "features": features}
    (folder / "meta/info.json").write_text(json.dumps(info))
    return folder


@cache
def bag(minutes, storage="MCAP", camera=False):
    """A Franka at 1 kHz, and 30 kB pictures at 30 Hz that are not even valid messages."""
    stamp = TYPES.types["builtin_interfaces/msg/Time"](0, 0)
    header = TYPES.types["std_msgs/msg/Header"](stamp, "")
    joints = load_robot("fr3").joint_names
    message = TYPES.types[STATE](header, list(joints), *RNG.random((3, 7)))
    raw = bytearray(TYPES.serialize_cdr(message, STATE))
    picture = RNG.bytes(30_000)
    first_angle = raw.index(message.position.tobytes())
    path = Path(f"bag-{minutes}-{storage}-{camera}").absolute()
    with Writer(path, version=8, storage_plugin=StoragePlugin[storage]) as file:
        states = file.add_connection("/joint_states", STATE, typestore=TYPES)
        pictures = file.add_connection("/camera", "sensor_msgs/msg/Image", typestore=TYPES)
        for tick in range(1000, 1000 + 60_000 * minutes):
            struct.pack_into("<ii", raw, 4, tick // 1000, tick % 1000 * 10**6)
            struct.pack_into("<d", raw, first_angle, tick % 5000 / 5000)
            file.write(states, tick * 10**6, bytes(raw))
            if camera and tick % 33 == 0:
                file.write(pictures, tick * 10**6, picture)
    return path


@cache
def sweep(trials):
    path = Path(f"sweep-{trials}.yaml").absolute()
    study = {"tasks": TASK, "methods": "bc", "source": "shipped", "episodes": 100}
    path.write_text(json.dumps(study | {"seeds": list(range(trials))}))
    return path
