"""A folder of bags, of HDF5 files or of both."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from arm_core import load_episodes
from arm_core.datasets import save_episodes
from arm_core.datasets.notes import Notes
from arm_core.support.errors import InputError
from arm_core.support.topic_names import MARKS

CENTRES = {"shoulder": 1.0, "elbow": 2.0, "wrist": -1.0}  # rad
DISCARDED = '{"trgail_format_version": 2, "event": "discard"}'


@pytest.fixture
def write_bag(tmp_path, bag_maker):
    def write_bag(name, speed=0.1, joints=tuple(CENTRES), marks=()):
        maker = bag_maker()
        for time in np.arange(1, 2, 0.02):
            angles = [CENTRES[joint] * (1 + speed * time) for joint in joints]
            maker.add_joints("/joint_states", time, joints, angles)
        for text in marks:
            maker.add(f"/{MARKS}", 1, "std_msgs/String", data=text)
        return maker.write(tmp_path / name)

    return write_bag


def load(folder):
    """The file or the bag that each episode is from, and what was left out."""
    notes = Notes()
    episodes = load_episodes(folder, notes=notes)
    return [episode.name.split("/")[0] for episode in episodes], " ".join(notes.left_out)


def test_a_file_hides_only_the_bag_that_it_was_converted_from(tmp_path, write_bag):
    (episode,) = load_episodes(write_bag("first"))
    write_bag("second", speed=0.2)
    shortened = replace(episode, observations=episode.observations[5:], actions=episode.actions[5:])
    save_episodes(tmp_path / "ours.hdf5", [shortened], "converted from first")
    sources, left_out = load(tmp_path)
    assert sources == ["ours.hdf5", "second"]
    assert "'first': converted into 'ours.hdf5'" in left_out


def test_a_converted_folder_and_a_renamed_bag_are_not_counted_twice(tmp_path, write_bag):
    write_bag("first")
    write_bag("second", speed=0.2)
    save_episodes(tmp_path / "all.hdf5", load_episodes(tmp_path), f"converted from {tmp_path.name}")
    assert load(tmp_path)[0] == ["all.hdf5"] * 2
    shutil.move(tmp_path / "second", tmp_path / "renamed")
    write_bag("third", speed=0.3)
    sources, left_out = load(tmp_path)
    assert sources == ["all.hdf5", "all.hdf5", "third"]
    assert "holds the same steps" in left_out


def test_a_file_of_other_demos_does_not_hide_bags(tmp_path, write_bag, make_episodes):
    write_bag("first")
    save_episodes(tmp_path / "other.hdf5", make_episodes())
    with pytest.raises(InputError, match=r"'first/.*has other fields.*than 'other\.hdf5/"):
        load(tmp_path)


def test_each_joint_keeps_its_column_whatever_order_a_bag_has(tmp_path, write_bag):
    write_bag("first")
    write_bag("second", joints=("wrist", "shoulder", "elbow"))
    first, second = load_episodes(tmp_path)
    assert first.layout == second.layout
    np.testing.assert_array_equal(first.observations, second.observations)
    np.testing.assert_array_equal(first.actions, second.actions)


def test_a_teleop_bag_with_no_take_is_passed_over(tmp_path, write_bag):
    write_bag("idle", marks=[DISCARDED])
    write_bag("idle_too", marks=[DISCARDED])
    with pytest.raises(InputError, match="no kept take"):
        load(tmp_path)
    write_bag("guided")
    sources, left_out = load(tmp_path)
    assert sources == ["guided"]
    assert "'idle', 'idle_too': no take was kept" in left_out


def test_datasets_in_deeper_folders_are_named(tmp_path, make_episodes):
    (tmp_path / "monday").mkdir()
    save_episodes(tmp_path / "monday/d.hdf5", make_episodes())
    with pytest.raises(InputError, match="such as 'monday'"):
        load(tmp_path)
    save_episodes(tmp_path / "d.hdf5", make_episodes())
    assert "'monday'" in load(tmp_path)[1]


def test_of_a_folders_files_the_damaged_one_is_named(tmp_path, make_episodes):
    save_episodes(tmp_path / "a.hdf5", make_episodes())
    (tmp_path / "b.hdf5").write_bytes((tmp_path / "a.hdf5").read_bytes()[:-100])
    with pytest.raises(InputError, match=r"b\.hdf5: cut short or damaged"):
        load(tmp_path)
