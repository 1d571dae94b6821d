"""Reading LeRobot's datasets in their variety, and exporting to it."""

import json
from dataclasses import replace

import numpy as np
import pyarrow
import pytest
from pyarrow import parquet

from arm_core import load_episodes
from arm_core.datasets import export_lerobot
from arm_core.datasets.lerobot import writing
from arm_core.datasets.notes import Notes
from arm_core.support.errors import InputError

FPS = 30
PICTURE = {"bytes": b"picture", "path": ""}


def frames(episode, numbers, **changes):
    """The columns of some frames. A change to None removes a column."""
    numbers = list(numbers)
    columns = {
        "observation.state": [[episode, frame + 0.5] for frame in numbers],
        "action": [[2048 + frame] * 3 for frame in numbers],  # raw servo ticks
        "next.success": [frame == 2 for frame in numbers],
        "timestamp": np.float32(numbers) / FPS,
        "episode_index": [episode] * len(numbers),
        "frame_index": numbers,
        "index": [100 * episode + frame for frame in numbers],
    }
    return {name: values for name, values in (columns | changes).items() if values is not None}


def write(folder, *files, features=(), **info):
    (folder / "meta").mkdir()
    (folder / "data/chunk-000").mkdir(parents=True)
    for number, columns in enumerate(files):
        parquet.write_table(pyarrow.table(columns), folder / f"data/chunk-000/{number}.parquet")
    features = {name: {"dtype": "float32"} for name in files[0]} | dict(features)
    info = {"codebase_version": "v2.1", "fps": FPS, "features": features} | info
    (folder / "meta/info.json").write_text(json.dumps(info))
    return folder


def load(folder):
    notes = Notes()
    return load_episodes(folder, notes=notes), " ".join(notes.left_out)


def test_episodes_are_gathered_from_all_files_in_order(tmp_path):
    write(tmp_path, frames(7, [0, 1]), frames(3, [1, 0]), frames(7, [2]), codebase_version="v3.0")
    (short, long), left_out = load(tmp_path)
    assert short.observations.tolist() == [[3, 0.5], [3, 1.5]]
    assert long.actions[:, 0].tolist() == [2048, 2049, 2050]
    assert (short.outcome, long.outcome) == (False, True)
    assert (long.name, long.layout.rate, left_out) == ("episode_7", 30, "")


@pytest.mark.parametrize(
    "absent",
    [["frame_index"], ["frame_index", "index"], ["episode_index"], ["timestamp", "frame_index"]],
)
def test_any_column_that_gives_the_order_will_do(tmp_path, absent):
    numbers = [0, 1, 2] if "episode_index" in absent else [2, 0, 1]
    files = [frames(episode, numbers, **dict.fromkeys(absent)) for episode in range(2)]
    episodes, _ = load(write(tmp_path, *files))
    assert [episode.observations.tolist() for episode in episodes] == [
        [[number, 0.5], [number, 1.5], [number, 2.5]] for number in range(2)
    ]


def test_each_file_may_have_its_own_types(tmp_path):
    kinds = [
        pyarrow.list_(pyarrow.float32()),
        pyarrow.list_(pyarrow.float64(), 3),
        pyarrow.large_list(pyarrow.int16()),
        pyarrow.fixed_shape_tensor(pyarrow.float32(), [3]),
    ]
    files = [
        frames(number, [0], action=pyarrow.array([[1, 2, number]], kind))
        for number, kind in enumerate(kinds)
    ]
    files[1] |= {"frame_index": [[0]], "next.success": [[True]]}
    episodes, _ = load(write(tmp_path, *files))
    assert [episode.actions.tolist() for episode in episodes] == [[[1, 2, n]] for n in range(4)]
    assert episodes[1].outcome is True


@pytest.mark.parametrize(
    ("columns", "widths"),
    [
        ({"state": [[1, 2]], "actions": [[3, 4]], "image": [PICTURE]}, {"state": 2}),
        ({"observation.state": [[[1], [2]]], "action": [[[3, 4]]]}, {"observation.state": 2}),
        (
            {"joint_position": [1], "gripper_position": [2], "target_pos": [9], "action": [[3, 4]]},
            {"joint_position": 1, "gripper_position": 1},
        ),
        (
            {"observation": [{"arm": [1], "hand": 2}], "action.arm": [3], "action.hand": [4]},
            {"observation.arm": 1, "observation.hand": 1},
        ),
    ],
)
def test_columns_of_other_names_and_shapes(tmp_path, columns, widths):
    (episode,), _ = load(write(tmp_path, columns | {"episode_index": [0]}))
    assert episode.layout.widths == widths
    assert (episode.observations.tolist(), episode.actions.tolist()) == ([[1, 2]], [[3, 4]])


def test_what_is_not_read_is_named_and_interventions_are_kept(tmp_path):
    unread = {
        "observation.images.top": [PICTURE] * 2,
        "observation.depth": np.ones((2, 4, 4)).tolist(),
        "observation.flat_depth": np.ones((2, 400)).tolist(),
        "observation.keypoints": np.ones((2, 5, 2)).tolist(),
        "battery": [0.9, 0.8],
    }
    features = {
        "observation.depth": {"dtype": "float32", "shape": [10**5, 10**5]},
        "observation.images.side": {"dtype": "video"},
    }
    columns = frames(0, [0, 1]) | unread | {"complementary_info.is_intervention": [0.0, 1.0]}
    (episode,), left_out = load(write(tmp_path, columns, features=features, total_episodes=4))
    assert episode.layout.widths == {"observation.state": 2}
    assert episode.intervened.tolist() == [False, True]
    for name in (*unread, *features):
        assert f"'{name}'" in left_out
    assert "'observation.depth', 'observation.flat_depth': cameras and depth maps" in left_out
    assert "counts 4 episodes, and the files hold 1" in left_out


@pytest.mark.parametrize(
    ("timestamps", "rate", "note"),
    [
        (np.arange(20) / 12.5, 12.5, "fps of 30"),
        (np.arange(20) / FPS + np.resize([0, 0.004, -0.004], 20), 30, ""),
        (1.7e18 + np.arange(20) / FPS * 1e9, 30, ""),
        (np.zeros(20), 30, "'timestamp'"),
        (np.arange(20), 30, "'timestamp'"),
        (np.float32(1.7e9 + np.arange(20) / FPS), 30, "'timestamp'"),
    ],
)
def test_timestamps_that_tell_the_time_decide_the_rate(tmp_path, timestamps, rate, note):
    (episode,), left_out = load(write(tmp_path, frames(0, range(20), timestamp=timestamps)))
    assert (len(episode), episode.layout.rate) == (20, rate)
    assert note in left_out if note else not left_out


@pytest.mark.parametrize(
    "columns",
    [
        frames(0, [*range(9), *range(10, 14)], timestamp=None),
        frames(0, range(13), timestamp=np.r_[0:9, 10:14] / FPS),
        frames(0, range(13), timestamp=np.r_[0:9, 900:904] / FPS),
    ],
)
def test_no_step_spans_a_hole(tmp_path, columns):
    (first, second), left_out = load(write(tmp_path, columns))
    assert (first.name, len(first), first.outcome) == ("episode_0/part_1", 9, None)
    assert (second.name, len(second), second.outcome) == ("episode_0/part_2", 4, False)
    assert first.layout.rate == 30
    assert "frames are missing" in first.cautions[0]
    assert "Frames are missing in 'episode_0'" in left_out


def test_flat_pictures_and_times_of_recording_are_no_observations(tmp_path):
    unread = {
        "observation.images.range": np.ones((2, 192), np.uint16).tolist(),
        "observation.depth": np.ones((2, 64)).tolist(),
        "observation.timestamp": [1.7e9, 1.7e9],
        "action_timestamp": [1.7e9, 1.7e9],
    }
    read = {"state": [1, 2], "observation.image_features": np.ones((2, 99)).tolist()}
    absent = {"observation.state": None, "action": None}
    columns = frames(0, [0, 1], **absent, **read, **unread, **{"action.arm": [[3, 4], [5, 6]]})
    (episode,), left_out = load(write(tmp_path, columns))
    assert episode.layout.widths == {"state": 1, "observation.image_features": 99}
    assert episode.actions.tolist() == [[3, 4], [5, 6]]
    assert all(f"'{name}'" in left_out for name in unread)


@pytest.mark.parametrize(("period", "kept"), [(0, 3), (0.05, 2)])
def test_one_episodes_timestamps_do_not_shift_the_rate(tmp_path, period, kept):
    odd = frames(2, range(20), timestamp=period * np.arange(20))
    episodes, _ = load(write(tmp_path, frames(0, range(20)), frames(1, range(20)), odd))
    assert (len(episodes), episodes[0].layout.rate) == (kept, FPS)


def test_one_wild_timestamp_does_not_discredit_the_others(tmp_path):
    timestamps = np.arange(100, dtype=np.float32) / 10
    timestamps[40] = 1.7e9
    episodes, _ = load(write(tmp_path, frames(0, range(100), timestamp=timestamps)))
    assert (list(map(len, episodes)), episodes[0].layout.rate) == ([40, 1, 59], 10)


def test_zeros_that_the_arm_leaps_to_are_a_hole_and_those_it_starts_from_are_not(tmp_path):
    states = np.outer(np.arange(60), [1, 2, 3]).astype(float)
    states[30:35] = 0
    columns = frames(0, range(60), frame_index=[0] * 60, **{"observation.state": states.tolist()})
    (before, after), left_out = load(write(tmp_path, columns))
    np.testing.assert_equal([before.observations, after.observations], [states[:30], states[35:]])
    assert "5 frames" in left_out


def test_an_episode_of_another_rate_is_not_mixed_in(tmp_path):
    slow = frames(1, range(10), timestamp=np.arange(10) / 15)
    (episode,), left_out = load(write(tmp_path, frames(0, range(30)), slow))
    assert (episode.name, episode.layout.rate) == ("episode_0", 30)
    assert "'episode_1'" in left_out


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ([frames(0, [0, 1])] * 2, "repeats frames"),
        ([frames(0, [0, 1], action=[[1.0], [1.0, 2.0]])], "0.parquet: .* differ in length"),
        ([frames(4, [0, 1], action=[[1], [None]])], "episode_4: 'action' holds NaN in row 1"),
        ([frames(0, [0, 1], action=["up", "down"])], "no 'action'"),
        ([frames(0, [0]), frames(1, [0], action=None)], "1.parquet: has no 'action'"),
        ([frames(0, [0]), frames(1, [0], action=[[1]])], "1.parquet: its 'action' has 1 values"),
    ],
)
def test_faulty_data_is_refused_with_its_cause(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        load(write(tmp_path, *files))


def test_a_dataset_past_the_limit_is_refused_from_its_metadata(tmp_path):
    write(tmp_path, frames(0, [0, 1]), features={"action": {"dtype": "int64", "shape": [10**9]}})
    with pytest.raises(InputError, match="more than 2,000,000,000 values"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("data/chunk-000/1.parquet", lambda content: content[:-20], "cut short"),
        ("data/chunk-000/1.parquet", lambda _: b"version https://git-lfs.github.com", "is only"),
        ("meta/info.json", lambda content: content[:-20], "is not valid JSON"),
    ],
)
def test_the_file_that_is_at_fault_is_named(tmp_path, name, spoil, cause):
    file = write(tmp_path, frames(0, [0]), frames(1, [0])) / name
    file.write_bytes(spoil(file.read_bytes()))
    with pytest.raises(InputError, match=f"{name}: {cause}"):
        load(tmp_path)


@pytest.mark.parametrize("cameras", [False, True])
@pytest.mark.parametrize("file_megabytes", [100, 0.001])
def test_an_export_comes_back_whole(
    tmp_path, monkeypatch, make_episodes, assert_same_episodes, cameras, file_megabytes
):
    monkeypatch.setattr(writing, "FILE_MEGABYTES", file_megabytes)
    episodes = make_episodes([3, 70, 1, 4, 2], cameras)
    export_lerobot(tmp_path / "out", episodes)
    found, left_out = load(tmp_path / "out")
    assert_same_episodes(found, episodes)
    assert left_out == ""


def test_an_export_holds_its_values_where_lerobot_looks(tmp_path, make_episodes):
    episodes = make_episodes([2, 3])
    episodes[1] = replace(episodes[1], outcome=True)
    export_lerobot(tmp_path / "out", episodes)
    steps = parquet.read_table(tmp_path / "out/data/chunk-000/file-000.parquet").to_pydict()
    assert steps["observation.state"][2:] == episodes[1].observations.tolist()
    assert steps["action"][:2] == episodes[0].actions.tolist()
    assert steps["next.success"] == [False, True, False, False, True]
    assert steps["timestamp"] == pytest.approx([0, 0.05, 0, 0.05, 0.1])
    listed = parquet.read_table(tmp_path / "out/meta/episodes/chunk-000/file-000.parquet")
    assert listed["dataset_to_index"].to_pylist() == [2, 5]
    statistics = json.loads((tmp_path / "out/meta/stats.json").read_text())
    assert statistics["action"]["mean"] == pytest.approx(np.mean(steps["action"], axis=0))
    info = json.loads((tmp_path / "out/meta/info.json").read_text())
    assert info["features"]["action"]["names"] == ["joint_delta.a", "joint_delta.b", "gripper"]
    assert info["features"]["observation.state"]["names"][7:10] == ["hand.z", "hand.qw", "hand.qx"]


def test_an_edited_export_is_not_given_another_episodes_labels(tmp_path, make_episodes):
    episodes = make_episodes([2, 3, 4])
    export_lerobot(tmp_path / "out", episodes)
    file = tmp_path / "out/data/chunk-000/file-000.parquet"
    steps = parquet.read_table(file)[2:].to_pydict()
    steps["episode_index"] = [number - 1 for number in steps["episode_index"]]
    steps["action"][0][0] = 5.0
    parquet.write_table(pyarrow.table(steps), file)
    (changed, kept), _ = load(tmp_path / "out")
    assert (changed.name, changed.actions[0, 0], changed.cautions) == ("episode_0", 5, ())
    assert (kept.name, kept.outcome, kept.layout) == ("take 2 β", False, episodes[2].layout)


def test_an_export_of_no_known_rate_says_which_it_wrote(tmp_path, make_episodes):
    episodes = [replace(e, layout=replace(e.layout, rate=None)) for e in make_episodes()]
    notes = Notes()
    export_lerobot(tmp_path / "out", episodes, notes)
    assert "Its fps says 20" in notes.used[0]
    assert load_episodes(tmp_path / "out")[0].layout.rate is None
