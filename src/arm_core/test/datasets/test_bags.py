import shutil
import sqlite3

import numpy as np
import pytest
from mcap.writer import Writer

from arm_core import load_episodes
from arm_core.datasets.bags.options import BagOptions
from arm_core.datasets.notes import Notes
from arm_core.robot.profile_files import load_robot
from arm_core.spaces.arm_interface import arm_layout
from arm_core.support.errors import InputError

NAMES = ["waist", "elbow", "wrist"]
SPEEDS = np.array([0.1, -0.2, 0.3])
FR3 = load_robot("fr3")


def steady(maker, steps=100, shuffled=False, stamp=lambda time: time):
    """Three joints at steady speeds, at 100 Hz from the time 50 s."""
    for step in range(steps):
        order = np.roll(range(3), step if shuffled else 0)
        time = 50 + step / 100
        names = [NAMES[index] for index in order]
        angles = (SPEEDS * step / 100)[order]
        maker.add_joints("/joint_states", time, names, angles, SPEEDS[order], stamp(time))
    return maker


def assert_steady(path, steps=100):
    (episode,) = load_episodes(path)
    assert (episode.layout.joints, episode.layout.rate) == (tuple(NAMES), 100)
    angles = SPEEDS * np.arange(steps)[:, None] / 100
    np.testing.assert_allclose(episode.observations[:, :3], angles[:-1], atol=1e-6)
    np.testing.assert_allclose(episode.observations[:, 3:], np.tile(SPEEDS, (steps - 1, 1)))
    np.testing.assert_allclose(episode.actions, np.diff(angles, axis=0), atol=1e-6)
    assert episode.outcome is None


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("compression", [None, "FILE", "MESSAGE"])
def test_every_container_gives_the_same_episode(storage, compression, bag_maker, tmp_path):
    maker = steady(bag_maker(), shuffled=True)
    maker.add("/camera/note", 50.5, "std_msgs/String", data="skipped")
    bag = maker.write(tmp_path / "a bag", storage, compression)
    assert_steady(bag)
    (bag / "metadata.yaml").unlink()
    assert_steady(bag)
    assert_steady(next(bag.iterdir()))


def test_a_bag_past_the_limit_is_refused_from_its_metadata(bag_maker, tmp_path):
    maker = steady(bag_maker())
    maker.add("/camera/note", 50.5, "std_msgs/String", data="skipped")
    metadata = maker.write(tmp_path / "bag") / "metadata.yaml"
    listed = metadata.read_text()
    metadata.write_text(listed.replace("message_count: 1\n", "message_count: 60000000\n"))
    assert_steady(tmp_path / "bag")
    metadata.write_text(listed.replace("message_count: 100\n", "message_count: 60000000\n"))
    with pytest.raises(InputError, match="bag: holds more than 50,000,000 messages"):
        load_episodes(tmp_path / "bag")


def test_ros_1_and_unstamped_states(bag_maker, tmp_path):
    assert_steady(steady(bag_maker(ros1=True)).write(tmp_path / "old.bag"))
    assert_steady(steady(bag_maker(), stamp=lambda _: 0).write(tmp_path / "unstamped"))


def test_a_split_bag_is_one_and_a_folder_of_bags_is_many(bag_maker, tmp_path):
    maker = steady(bag_maker(), 120)
    split = tmp_path / "split"
    split.mkdir()
    for part in range(12):
        bag = maker.write(tmp_path / f"many/{part}", messages=maker.messages[10 * part :][:10])
        shutil.copy(bag / f"{part}.mcap", split / f"run_{part}.mcap")
    assert_steady(split, 120)
    assert len(load_episodes(tmp_path / "many")) == 12
    listed = "".join(f"    - old_{part}.mcap\n" for part in range(13))
    (split / "metadata.yaml").write_text(f"  relative_file_paths:\n{listed}  files:\n  - path: x")
    with pytest.raises(InputError, match="12 of the 13 files"):
        load_episodes(split)


def test_an_mcap_cut_anywhere_gives_what_was_whole_even_with_no_times_of_receipt(
    bag_maker, tmp_path
):
    maker = steady(bag_maker())
    kind = "sensor_msgs/msg/JointState"
    path = tmp_path / "cut.mcap"
    with path.open("wb") as file:
        writer = Writer(file, use_chunking=False)
        writer.start("ros2")
        channel = writer.register_channel(
            "/joint_states", "cdr", writer.register_schema(kind, "", b"")
        )
        for _, _, message in maker.messages:
            writer.add_message(channel, 0, bytes(maker.store.serialize_cdr(message, kind)), 0)
    whole = path.read_bytes()
    assert_steady(path)
    for missing in range(1, 130, 7):
        path.write_bytes(whole[:-missing])
        assert_steady(path, 99)

    listed = maker.write(tmp_path / "whole") / "metadata.yaml"
    shutil.copy(listed, tmp_path)
    notes = Notes()
    load_episodes(path, notes=notes)
    assert "cut.mcap is cut short" in notes.left_out[0]


def test_an_unfinished_sqlite_bag_is_read_with_its_log_and_left_as_it_is(bag_maker, tmp_path):
    path = steady(bag_maker()).write(tmp_path / "live", "SQLITE3") / "live.db3"
    database = sqlite3.connect(path, isolation_level=None)
    rows = database.execute("SELECT * FROM messages WHERE id > 40").fetchall()
    database.execute("DELETE FROM messages WHERE id > 40")
    database.execute("PRAGMA journal_mode=WAL")
    database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
    killed = shutil.copytree(path.parent, tmp_path / "killed")
    database.close()
    before = {file: file.read_bytes() for file in killed.iterdir()}
    assert_steady(killed)
    assert {file: file.read_bytes() for file in killed.iterdir()} == before


def test_each_command_gets_the_last_state_before_it(bag_maker, tmp_path):
    maker = steady(bag_maker())
    for time in (50.119, 50.211, 50.339, 50.41):
        maker.add_array("/velocity_controller/commands", time, [time] * 3)
    (episode,) = load_episodes(maker.write(tmp_path / "bag"))
    assert episode.observations[:, 0] / SPEEDS[0] == pytest.approx([0.11, 0.21, 0.33, 0.41])
    assert episode.actions[:, 0] == pytest.approx([50.119, 50.211, 50.339, 50.41])
    assert episode.layout.action_kind is None


def test_a_franka_is_resampled_by_name_with_poses_from_the_past_alone(bag_maker, tmp_path):
    maker = bag_maker()
    names = ["finger", *FR3.joint_names[::-1]]
    for step in range(451):
        time = 50 + step / 225
        maker.add_joints(
            "/franka/joint_states", time, names, [0, *(FR3.start + 0.1 * (time - 50))[::-1]]
        )
        if step % 15 == 0:
            stamp = time + 9999  # The tracker has a clock of its own.
            maker.add_pose("/task/object", time + 1e-4, [time - 50, 0, 0], FR3.base_frame, stamp)
    bag = maker.write(tmp_path / "bag")
    layout = arm_layout(FR3, 20, ["hand", "object"], False)
    (episode,) = load_episodes(bag, bag=BagOptions(robot=FR3, layout=layout))
    fields = layout.split(episode.observations)
    assert (episode.layout, len(episode)) == (layout, 39)
    # A target is a step ahead of the arm, and the usual delay further.
    assert episode.actions[:-1] == pytest.approx(0.007, abs=5e-4)
    assert fields["joint_velocity"][1:] == pytest.approx(0.1, abs=1e-3)
    age = (fields["joint_position"][:, 0] / 0.1) - fields["object"][:, 0]
    assert -1e-5 < age.min() <= age.max() < 0.07
    with pytest.raises(
        InputError, match=r"no poses on task/goal. Its topics: /franka/joint_states"
    ):
        load_episodes(bag, bag=BagOptions(robot=FR3, layout=arm_layout(FR3, 20, ["goal"], False)))


def test_the_user_chooses_joints_and_episodes(bag_maker, tmp_path):
    maker = bag_maker()
    angle = 0
    for step in range(1000):
        if 100 <= step < 300 or 600 <= step < 750:
            angle += 0.005
        maker.add_joints("/joint_states", 50 + step / 100, NAMES, [angle, 0, np.nan])
    bag = maker.write(tmp_path / "bag")
    assert load_episodes(bag)[0].layout.joints == ("waist", "elbow")
    moves = load_episodes(bag, bag=BagOptions(("elbow", "waist"), split=2))
    assert [episode.actions[:, 1].sum() for episode in moves] == pytest.approx([1, 0.75])
    cut = load_episodes(bag, bag=BagOptions(cuts=((1, 2), (6, 9))))
    assert [len(episode) for episode in cut] == [100, 300]
    for options, expected in [
        (BagOptions(("elbo",)), "Did you mean 'elbow'"),
        (BagOptions(("wrist",)), "holds NaN"),
        (BagOptions(cuts=((20, 30),)), "within its 10.0 s"),
    ]:
        with pytest.raises(InputError, match=expected):
            load_episodes(bag, bag=options)


def test_a_joint_that_wraps_makes_no_leap(bag_maker, tmp_path):
    maker = bag_maker()
    for step in range(20):
        maker.add_joints(
            "/joint_states",
            50 + step / 10,
            ["a"],
            [(3 + 0.02 * step + np.pi) % (2 * np.pi) - np.pi],
        )
    (episode,) = load_episodes(maker.write(tmp_path / "bag"))
    assert episode.actions == pytest.approx(0.02, abs=1e-5)
    assert episode.observations[1:, 1] == pytest.approx(0.2, abs=1e-4)


def test_each_public_bag_loads_or_lists_its_topics(shared_data):
    (episode,) = load_episodes(shared_data / "bags/widowx_ros1.bag")
    assert (len(episode), episode.layout.joints[0]) == (10_597, "waist")
    others = [bag for bag in (shared_data / "bags").iterdir() if bag.is_dir()]
    assert len(others) == 9
    for bag in others:
        with pytest.raises(InputError, match=r"has no joint states. Its topics: /?\w.* \(\w+\)"):
            load_episodes(bag)
