"""Our own dataset file."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arm_core import load_episodes
from arm_core.datasets import save_episodes
from arm_core.datasets.loading import digest
from arm_core.datasets.native import CHUNK_ROWS, reading
from arm_core.datasets.notes import Notes
from arm_core.spaces.fields import Field
from arm_core.support.errors import InputError

FORMAT_1 = Path(__file__).parents[3] / "trgail_ros/test/format_1/demos.hdf5"


@pytest.fixture
def saved(tmp_path, make_episodes):
    save_episodes(tmp_path / "d.hdf5", make_episodes())
    return tmp_path / "d.hdf5"


@given(lengths=st.lists(st.integers(1, 5), min_size=1, max_size=12), cameras=st.booleans())
def test_saved_episodes_come_back_whole_with_and_without_the_index(
    tmp_path_factory, make_episodes, assert_same_episodes, lengths, cameras
):
    path = tmp_path_factory.mktemp("demos") / "demos.hdf5"
    episodes = make_episodes(lengths, cameras)
    save_episodes(path, episodes)
    assert_same_episodes(load_episodes(path), episodes)
    with h5py.File(path, "a") as file:
        file["mask/train"] = [b"demo_0"]
    assert_same_episodes(load_episodes(path), episodes)
    assert_same_episodes(load_episodes(path, "train"), episodes[:1])


def test_an_untouched_file_is_read_by_its_index(
    tmp_path, monkeypatch, make_episodes, assert_same_episodes
):
    episodes = make_episodes([2 * CHUNK_ROWS + 5, 1, CHUNK_ROWS])
    save_episodes(tmp_path / "d.hdf5", episodes)
    shutil.copy(tmp_path / "d.hdf5", tmp_path / "copy.hdf5")
    monkeypatch.delattr(reading, "demo_groups")
    assert_same_episodes(load_episodes(tmp_path / "copy.hdf5"), episodes)


def test_values_and_labels_that_were_changed_in_place_are_read(saved):
    with h5py.File(saved, "a") as file:
        file["data/demo_1/actions"][2, 1] = 7
    assert load_episodes(saved)[1].actions[2, 1] == 7
    with h5py.File(saved, "a") as file:
        file["data/demo_0"].attrs.modify("outcome", False)
    assert load_episodes(saved)[0].outcome is False


def test_deleted_replaced_and_added_members_are_noticed(saved, make_episodes):
    with h5py.File(saved, "a") as file:
        del file["data/demo_0"]
        del file["data/demo_2/obs/goal"]
        file["data/demo_2/obs/goal"] = np.full((4, 3), 9.0)
        file["data/demo_1/obs/torque"] = np.zeros((5, 2))
    notes = Notes()
    first, second = load_episodes(saved, notes=notes)
    assert first.name == make_episodes()[1].name
    assert second.layout.split(second.observations)["goal"].tolist() == [[9] * 3] * 4
    assert "'obs/torque'" in notes.left_out[0]


def test_a_changed_bit_is_noticed(saved, make_episodes):
    content = bytearray(saved.read_bytes())
    content[content.index(make_episodes()[1].actions.tobytes()) + 4] ^= 1
    saved.write_bytes(content)
    with pytest.raises(InputError, match=r"d\.hdf5: cut short or damaged"):
        load_episodes(saved)


def test_stored_values_are_checked_by_their_fields_kind(saved):
    with h5py.File(saved, "a") as file:
        file["data/demo_1/obs/hand"][1, 3:] = 0
    with pytest.raises(InputError, match=r"demo_1: 'hand' has an orientation that is not a unit"):
        load_episodes(saved)


def test_pictures_are_read_when_asked_for_and_never_from_a_changed_file(tmp_path, make_episodes):
    episodes = make_episodes(cameras=True)
    save_episodes(tmp_path / "d.hdf5", episodes)
    pictures = load_episodes(tmp_path / "d.hdf5")[1].images["front"]
    assert len(pictures) == 5
    np.testing.assert_array_equal(pictures[-1], episodes[1].images["front"][4])
    np.testing.assert_array_equal(pictures[3::-2], episodes[1].images["front"][3::-2])
    with h5py.File(tmp_path / "d.hdf5", "a") as file:
        file.copy("data/demo_0", "data/demo_3")
    with pytest.raises(InputError, match="has changed"):
        pictures[0]


def test_our_file_has_what_robomimic_reads(saved, make_episodes):
    episode = make_episodes()[0]
    with h5py.File(saved, "r", swmr=True, libver="latest") as file:
        demo = file["data/demo_0"]
        assert list(file["data"]) == ["demo_0", "demo_1", "demo_2"]
        assert (file["data"].attrs["total"], demo.attrs["num_samples"]) == (12, 3)
        assert json.loads(file["data"].attrs["env_args"])["env_name"] == "tasks/mine.py"
        assert demo["dones"][()].tolist() == [False, False, True]
        np.testing.assert_array_equal(demo["next_obs/goal"][:2], demo["obs/goal"][1:])
        np.testing.assert_array_equal(demo["next_obs/goal"][2], episode.final_observation[12:15])


def test_format_1_opens_whole_and_keeps_its_digest(tmp_path, assert_same_episodes):
    episodes = load_episodes(FORMAT_1)
    assert digest(episodes) == "c02514be8c6ff58bd94ab254149019c3"
    kinds = [field.kind for field in episodes[0].layout.fields]
    assert kinds == ["joint_angles", "joint_speeds", "position", "position", "position"]
    save_episodes(tmp_path / "new.hdf5", episodes)
    assert_same_episodes(load_episodes(tmp_path / "new.hdf5"), episodes)


def test_format_1_takes_a_missing_outcome_from_the_last_step(tmp_path):
    shutil.copy(FORMAT_1, tmp_path / "d.hdf5")
    with h5py.File(tmp_path / "d.hdf5", "a") as file:
        del file["data/demo_0"].attrs["outcome"]
        file["data/demo_0/success"][-1] = True
    assert load_episodes(tmp_path / "d.hdf5")[0].outcome is True


def test_a_newer_format_is_refused(saved):
    with h5py.File(saved, "a") as file:
        file["data"].attrs["trgail_format_version"] = 99
    with pytest.raises(InputError, match="Upgrade"):
        load_episodes(saved)


def test_saving_never_overwrites(tmp_path, make_episodes):
    (tmp_path / "d.hdf5").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        save_episodes(tmp_path / "d.hdf5", make_episodes())
    assert (tmp_path / "d.hdf5").read_text() == "mine"


def with_layout(episode, **changes):
    return replace(episode, layout=replace(episode.layout, **changes))


def with_last_field_named(episode, name):
    return with_layout(episode, fields=(*episode.layout.fields[:-1], Field.vector(name, 2)))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda e: [], "no episodes"),
        (lambda e: [e, with_layout(e, rate=50.0)], "rate in Hz is 50.0, not 20.0"),
        (lambda e: [e, replace(e, task="other")], "task is other"),
        (lambda e: [replace(e, observations=e.observations[:, 1:])], r"shape \(3, 16\)"),
        (lambda e: [replace(e, actions=e.actions[:0])], "no steps"),
        (lambda e: [replace(e, rewards=e.rewards[1:])], "'rewards' is float32 of shape"),
        (lambda e: [replace(e, final_observation=np.zeros(3))], "'final_observation'"),
        (lambda e: [replace(e, actions=e.actions * np.nan)], "holds NaN"),
        (lambda e: [replace(e, observations=2 * e.observations)], "unit quaternion"),
        (lambda e: [replace(e, outcome="failure")], "Give True, False or None"),
        (lambda e: [replace(e, images={})], "has pictures of"),
        (lambda e: [replace(e, images=e.images | {"front": e.images["wrist"]})], "a picture of"),
        (lambda e: [with_last_field_named(e, "goal")], "name of its own"),
        (lambda e: [with_last_field_named(e, "goal/speed")], "name of its own"),
    ],
)
def test_what_could_not_be_read_back_is_not_written(tmp_path, make_episodes, spoil, cause):
    with pytest.raises(InputError, match=rf"d\.hdf5: .*{cause}"):
        save_episodes(tmp_path / "d.hdf5", spoil(make_episodes(cameras=True)[0]))
    assert list(tmp_path.iterdir()) == []


WRITE_WITH_LITTLE_ROOM = """
import resource, sys, arm_core
from arm_core.datasets import export_lerobot, save_episodes
from arm_core.support.errors import TrgailError

episodes = arm_core.load_episodes(sys.argv[1])
for write, limit in [(save_episodes, n) for n in (0, 9000, 900_000)] + [(export_lerobot, 9000)]:
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    try:
        write("out", 100 * episodes)
    except TrgailError as error:
        print(error)
"""


def test_running_out_of_disk_gives_a_message_and_leaves_nothing(saved):
    command = [sys.executable, "-B", "-c", WRITE_WITH_LITTLE_ROOM, saved]
    done = subprocess.run(command, cwd=saved.parent, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == "out: cannot be written (File too large). Check the disk.\n" * 4
    assert list(saved.parent.iterdir()) == [saved]
