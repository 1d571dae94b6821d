"""The HDF5 and Arrow files of other tools."""

import h5py
import minari
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st
from minari.data_collector import EpisodeBuffer

from arm_core import load_episodes
from arm_core.datasets.checks import sizes
from arm_core.datasets.fields import for_task, select_fields
from arm_core.datasets.notes import Notes
from arm_core.datasets.other_tools import d4rl
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import Layout, mismatches
from arm_core.support.errors import InputError

TASK_FIELDS = (Field.vector("speed", 1), Field("hand", "position", (3,)))
TASK_LAYOUT = Layout(TASK_FIELDS, 2, "torque", 20.0, ("a", "b"))


def ramp(rows, width, start=0):
    return np.arange(start, start + rows * width, dtype=np.float32).reshape(rows, width)


def write_robomimic(path, lengths, fields):
    with h5py.File(path, "w") as file:
        for name, steps in lengths.items():
            file[f"data/{name}/actions"] = ramp(steps, 2)
            for start, (field, width) in enumerate(fields.items()):
                file[f"data/{name}/obs/{field}"] = ramp(steps, width, 100 * start)
    return path


def write_d4rl(path, steps=6, **changes):
    arrays = {
        "observations": ramp(steps, 3),
        "actions": np.ones((steps, 2)),
        "timeouts": np.arange(steps) % 3 == 2,
    }
    with h5py.File(path, "w") as file:
        for key, values in (arrays | changes).items():
            if values is not None:
                file[key] = values
    return path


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
        file["mask/good"] = [b"demo_10", b"demo_99"]
        file["mask/gone"] = [b"demo_99"]
    first, second = load_episodes(path)
    assert first.layout.widths == {"arm/angles": 2, "gripper": 1}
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


def test_d4rl_episodes_end_at_either_flag_and_at_the_end_of_the_file(tmp_path):
    path = write_d4rl(tmp_path / "d.hdf5", steps=7, terminals=np.arange(7) == 0)
    episodes = load_episodes(path)
    assert [len(episode) for episode in episodes] == [1, 2, 3, 1]
    assert episodes[1].observations[0].tolist() == [3, 4, 5]
    assert all(episode.outcome is None for episode in episodes)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"steps": 0}, "no episodes"),
        ({"actions": None}, "no 'actions'"),
        ({"timeouts": None}, "cannot be told apart"),
        ({"observations": np.ones((5, 3))}, "5 rows for 6 actions"),
        ({"observations": np.full((6, 3), np.nan)}, "NaN in row 0"),
        ({"actions": np.full((6, 2), np.inf)}, "inf in row 0"),
        ({"actions": np.full((6, 2), 1e30)}, r"1e\+30 in row 0"),
        ({"actions": np.array([b"x"] * 6)}, "row of numbers"),
    ],
)
def test_bad_content_names_the_file_and_the_cause(tmp_path, changes, cause):
    with pytest.raises(InputError, match=f"d.hdf5: .*{cause}"):
        load_episodes(write_d4rl(tmp_path / "d.hdf5", **changes))


@given(st.floats(0, 0.99))
def test_a_file_cut_anywhere_is_refused(tmp_path_factory, share):
    path = write_d4rl(tmp_path_factory.mktemp("cut") / "d.hdf5")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=r"d\.hdf5"):
        load_episodes(path)


def test_files_past_the_limits_are_refused(tmp_path, monkeypatch):
    with h5py.File(tmp_path / "wide.hdf5", "w") as file:
        for key in ("observations", "actions"):
            file.create_dataset(key, (10**8, 11), np.float32)  # which takes no space yet
    with pytest.raises(InputError, match=r"wide\.hdf5: holds more than 2,000,000,000 values"):
        load_episodes(tmp_path / "wide.hdf5")
    with pytest.raises(InputError, match="more than 500,000 episodes"):
        load_episodes(write_d4rl(tmp_path / "many.hdf5", 1_500_003))
    folder = tmp_path / "parts"
    folder.mkdir()
    for name in "ab":
        write_d4rl(folder / f"{name}.hdf5", steps=12)
    monkeypatch.setattr(sizes, "MAX_VALUES", 100)
    assert load_episodes(folder / "a.hdf5")
    with pytest.raises(InputError, match="parts: holds more than 100 values"):
        load_episodes(folder)


def test_early_d4rl_files_are_cut_at_the_time_limit(tmp_path):
    path = write_d4rl(tmp_path / "d.hdf5", 2500, timeouts=None, terminals=np.arange(2500) == 299)
    assert [len(episode) for episode in load_episodes(path)] == [300, 1000, 1000, 200]


def test_aloha_files_are_one_episode_each(tmp_path):
    for number in (10, 2):
        with h5py.File(tmp_path / f"episode_{number}.hdf5", "w") as file:
            file["action"] = ramp(3, 2, number)
            file["base_action"] = ramp(3, 2)
            file["observations/effort"] = ramp(3, 2, 200)
            file["observations/qpos"] = ramp(3, 2)
            file["observations/qvel"] = ramp(3, 2, 100)
            file["observations/images/top"] = np.zeros((3, 900), np.uint8)  # as JPEG
            file["observations/depth/top"] = np.zeros((3, 8, 8), np.uint16)
    notes = Notes()
    first, second = load_episodes(tmp_path, notes=notes)
    assert (first.name, second.name, first.teleoperated) == ("episode_2", "episode_10", True)
    assert list(first.layout.widths) == ["qpos", "qvel", "effort"]
    assert first.observations[1].tolist() == [2, 3, 102, 103, 202, 203]
    assert second.actions[0].tolist() == [10, 11]
    assert "'observations/images/top': pictures are read only for --cameras" in notes.left_out[0]
    assert "'observations/depth/top': cameras and depth maps" in notes.left_out[1]
    assert "'base_action'" in notes.left_out[2]


def test_nothing_of_a_robomimic_file_vanishes_in_silence(tmp_path):
    path = write_robomimic(tmp_path / "d.hdf5", {"demo_0": 2, "demo_1": 0}, {"angles": 2})
    with h5py.File(path, "a") as file:
        file["data/demo_0/obs/camera"] = np.zeros((2, 8, 8, 3), np.uint8)
        file["data/demo_0/obs/keypoints"] = np.zeros((2, 4, 3))
        file["data/demo_0/interventions"] = [False, True]
        file["data/demo_0/states"] = np.zeros((2, 9))
    notes = Notes()
    (episode,) = load_episodes(path, notes=notes)
    assert episode.intervened.tolist() == [False, True]
    named = [sentence.split("'")[1] for sentence in notes.left_out]
    assert named == ["obs/camera", "obs/keypoints", "states", "demo_1"]


def test_a_whole_file_is_never_called_damaged(tmp_path):
    path = write_robomimic(tmp_path / "d.hdf5", {"demo_0": 2}, {"angles": 2})
    with h5py.File(path, "a") as file:
        file["data"].attrs["total"] = "many"
    with pytest.raises(InputError, match=r"d\.hdf5: is not laid out as its format requires"):
        load_episodes(path)

    with h5py.File(write_d4rl(tmp_path / "lz4.hdf5", actions=None), "a") as file:
        storage = {"chunks": (6, 2), "compression": 32004, "allow_unknown_filter": True}
        actions = file.create_dataset("actions", (6, 2), np.float32, **storage)
        actions.id.write_direct_chunk((0, 0), b"compressed")
    with pytest.raises(InputError, match="'actions' is compressed with HDF5 filter 32004"):
        load_episodes(tmp_path / "lz4.hdf5")


def test_a_lack_of_memory_is_not_blamed_on_the_file(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("Can't synchronously read data (memory allocation failed for chunk)")

    monkeypatch.setattr(d4rl, "read_table", fail)
    with pytest.raises(MemoryError):
        load_episodes(write_d4rl(tmp_path / "d.hdf5"))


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


def test_pictures_go_with_their_fields(make_episodes):
    episodes = make_episodes(cameras=True)
    chosen = select_fields(episodes, ["wrist", "goal"])[0]
    assert list(chosen.images) == ["wrist"]
    np.testing.assert_array_equal(chosen.observations, episodes[0].observations[:, 12:15])
    assert for_task(episodes, "mine.py", make_episodes()[0].layout)[0].images == {}


def test_layouts_are_compared_as_far_as_both_are_known():
    assert mismatches(Layout.from_widths(4, 2), TASK_LAYOUT) == []
    assert mismatches(Layout.from_widths(5, 2), TASK_LAYOUT) == ["observation width is 5, not 4"]
    faster = Layout(TASK_FIELDS, 2, "torque", 50.0, TASK_LAYOUT.joints)
    assert mismatches(faster, TASK_LAYOUT) == ["rate in Hz is 50.0, not 20.0"]
