import json

import h5py
import minari
import numpy as np
import pyarrow
import pytest
from gymnasium import spaces
from minari.data_collector import EpisodeBuffer
from pyarrow import parquet

from arm_core import load_episodes
from arm_core.datasets.fields import for_task, select_fields
from arm_core.spaces.layout import Layout
from arm_core.support.errors import InputError

TASK_LAYOUT = Layout((("speed", 1), ("hand", 3)), 2, "torque", 20.0, ("a", "b"))


def ramp(rows, width, start=0):
    return np.arange(start, start + rows * width, dtype=np.float32).reshape(rows, width)


def write_robomimic(path, lengths, fields):
    with h5py.File(path, "w") as file:
        for name, steps in lengths.items():
            file[f"data/{name}/actions"] = ramp(steps, 2)
            for start, (field, width) in enumerate(fields.items()):
                file[f"data/{name}/obs/{field}"] = ramp(steps, width, 100 * start)
    return path


def write_lerobot(folder, files, version="v2.1", **columns):
    """`files` gives each file's (episode, frame) rows."""
    (folder / "meta").mkdir()
    (folder / "data/chunk-000").mkdir(parents=True)
    for number, rows in enumerate(files):
        episodes, frames = zip(*rows, strict=True)
        table = {
            "observation.state": [[episode, frame + 0.5] for episode, frame in rows],
            "observation.images.top": [{"bytes": b"picture", "path": ""}] * len(rows),
            "action": [[2048 + frame] * 3 for frame in frames],  # raw servo ticks
            "next.success": [frame == 2 for frame in frames],
            "episode_index": episodes,
            "frame_index": frames,
        } | columns
        parquet.write_table(pyarrow.table(table), folder / f"data/chunk-000/{number}.parquet")
    features = {name: {"dtype": "image" if "images" in name else "float32"} for name in table}
    info = {"codebase_version": version, "fps": 30, "features": features}
    (folder / "meta/info.json").write_text(json.dumps(info))
    return folder


@pytest.mark.parametrize(
    ("name", "lengths", "obs_dim", "action_dim"),
    [
        ("d4rl/halfcheetah_medium-v2.hdf5", [1000, 1000], 17, 6),
        ("d4rl/hopper_medium-v2.hdf5", [470, 441], 11, 3),
        ("d4rl/hopper_medium_replay-v1.hdf5", [40, 9], 11, 3),
        ("d4rl/walker2d_medium.hdf5", [644, 103], 17, 6),
        ("robomimic/mg_can_low_dim.hdf5", [150, 150], 59, 7),
        ("robomimic/mh_lift_image.hdf5", [48], 55, 7),
        ("robomimic/ph_lift_low_dim.hdf5", [59, 58], 55, 7),
        ("lerobot/apple_storage_v30", [299, 300, 300], 19, 19),
        ("published_demos/striker.hdf5", [100] * 10, 23, 7),
    ],
)
def test_public_datasets_load(shared_data, name, lengths, obs_dim, action_dim):
    episodes = load_episodes(shared_data / name)
    assert [e.observations.shape for e in episodes] == [(steps, obs_dim) for steps in lengths]
    assert [e.actions.shape for e in episodes] == [(steps, action_dim) for steps in lengths]
    assert {episode.outcome for episode in episodes} == {None}


def test_a_raw_robosuite_file_says_what_it_lacks(shared_data):
    with pytest.raises(InputError, match="no 'obs'"):
        load_episodes(shared_data / "robomimic/robosuite_raw_lift.hdf5")


def test_robomimic_with_nested_groups_images_outcomes_and_masks(tmp_path):
    lengths = {"demo_10": 2, "demo_2": 3, "demo_3": 0}
    path = write_robomimic(tmp_path / "d.hdf5", lengths, {"arm/angles": 2, "gripper": 1})
    with h5py.File(path, "a") as file:
        file["data/demo_2/obs/camera"] = np.zeros((3, 8, 8, 3), np.uint8)
        file["data/demo_2"].attrs["success"] = False
        file["mask/good"], file["mask/gone"] = [b"demo_10", b"demo_99"], [b"demo_99"]
    first, second = load_episodes(path)
    assert first.layout.fields == (("arm/angles", 2), ("gripper", 1))
    assert first.observations[1].tolist() == [2, 3, 101]
    assert (first.name, first.outcome, second.outcome) == ("demo_2", False, None)
    assert [episode.name for episode in load_episodes(path, mask="good")] == ["demo_10"]
    for mask, cause in (("god", "Did you mean 'good'"), ("gone", "none of the demos")):
        with pytest.raises(InputError, match=cause):
            load_episodes(path, mask)


def test_a_folder_of_files_is_one_dataset_if_they_agree(tmp_path):
    for name, steps in (("take 10.h5", 2), ("take 9.hdf5", 3)):
        write_robomimic(tmp_path / name, {"demo_0": steps}, {"angles": 2})
    (tmp_path / "._take 9.hdf5").write_text("what macOS leaves")
    assert [e.name for e in load_episodes(tmp_path)] == ["take 9.hdf5/demo_0", "take 10.h5/demo_0"]
    write_robomimic(tmp_path / "take 11.h5", {"demo_0": 2}, {"angles": 3})
    with pytest.raises(InputError, match=r"'take 11.h5/demo_0' has other fields"):
        load_episodes(tmp_path)


@pytest.mark.parametrize("data_format", ["hdf5", "arrow", "parquet"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_what_minari_writes_is_read(tmp_path, monkeypatch, data_format):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    boxes = {name: spaces.Box(-1e3, 1e3, (n,)) for name, n in (("goal", 1), ("state", 3))}
    buffers = [
        EpisodeBuffer(
            observations={
                "camera": np.zeros((n + 1, 32, 32, 3), np.uint8),
                "goal": ramp(n + 1, 1, 50),
                "state": ramp(n + 1, 3),
            },
            actions=ramp(n, 2),
            rewards=list(range(n)),
            terminations=[False] * n,
            truncations=[False] * (n - 1) + [True],
            infos={"is_success": np.arange(n + 1) == 3},
        )
        for n in range(2, 14)
    ]
    minari.create_dataset_from_buffers(
        "mine-v0",
        buffers,
        observation_space=spaces.Dict(camera=spaces.Box(0, 255, (32, 32, 3), np.uint8), **boxes),
        action_space=spaces.Box(-1e3, 1e3, (2,)),
        data_format=data_format,
    )
    episodes = load_episodes(tmp_path / "mine-v0")
    assert [len(episode) for episode in episodes] == list(range(2, 14))
    episode = episodes[1]
    assert episode.observations[-1].tolist() == [52, 6, 7, 8]
    assert episode.final_observation.tolist() == [53, 9, 10, 11]
    assert episode.actions.tolist() == ramp(3, 2).tolist()
    assert (episode.rewards.tolist(), episode.outcome, episodes[2].outcome) == (
        [0, 1, 2],
        True,
        False,
    )


def test_lerobot_episodes_are_gathered_from_all_files_in_order(tmp_path):
    files = [[(7, 0), (7, 1)], [(3, 1), (3, 0)], [(7, 2)]]
    short, long = load_episodes(write_lerobot(tmp_path, files, "v3.0"))
    assert short.observations.tolist() == [[3, 0.5], [3, 1.5]]
    assert long.actions[:, 0].tolist() == [2048, 2049, 2050]
    assert (short.outcome, long.outcome, long.name, long.layout.rate) == (
        False,
        True,
        "episode_7",
        30,
    )


@pytest.mark.parametrize(
    ("frames", "columns", "cause"),
    [
        ((0, 2), {}, "lacks or repeats frames"),
        ((0, 1), {"action": [[1.0], [1.0, 2.0]]}, "differ in length"),
        ((0, 1), {"action": [[1], [None]]}, "NaN"),
        ((0, 1), {"action": ["up", "down"]}, "no 'action'"),
    ],
)
def test_faulty_lerobot_data_is_refused(tmp_path, frames, columns, cause):
    with pytest.raises(InputError, match=cause):
        load_episodes(write_lerobot(tmp_path, [[(0, frame) for frame in frames]], **columns))


def test_a_lerobot_dataset_past_the_limit_is_refused_from_its_metadata(tmp_path):
    path = write_lerobot(tmp_path, [[(0, 0), (0, 1)]]) / "meta/info.json"
    info = json.loads(path.read_text())
    info["features"]["action"]["shape"] = [10**9]
    path.write_text(json.dumps(info))
    with pytest.raises(InputError, match="more than 2,000,000,000 values"):
        load_episodes(tmp_path)


def test_a_cut_parquet_file_is_refused(tmp_path):
    file = write_lerobot(tmp_path, [[(0, 0)]]) / "data/chunk-000/0.parquet"
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(InputError, match="cut short"):
        load_episodes(tmp_path)


def test_fields_are_matched_to_a_task_by_name(tmp_path):
    path = write_robomimic(tmp_path / "d.hdf5", {"demo_0": 1}, {"hand": 3, "more": 5, "speed": 1})
    (episode,) = for_task(load_episodes(path), "mine", TASK_LAYOUT)
    assert (episode.observations.tolist(), episode.layout) == ([[200, 0, 1, 2]], TASK_LAYOUT)


def test_fields_of_other_names_need_the_users_order(tmp_path):
    episodes = load_episodes(write_robomimic(tmp_path / "d.hdf5", {"d": 1}, {"tip": 3, "vel": 1}))
    with pytest.raises(InputError, match="--fields"):
        for_task(episodes, "mine", TASK_LAYOUT)
    (episode,) = for_task(select_fields(episodes, ["vel", "tip"]), "mine", TASK_LAYOUT, True)
    assert episode.observations.tolist() == [[100, 0, 1, 2]]
